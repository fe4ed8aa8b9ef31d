#!/usr/bin/env python3
"""Times faro beside each peer that is installed: the duckdb command, Polars, and GNU's tools.

All have the same two cores. faro has two ranks of 256M, and DuckDB and Polars have all the memory. Parquet is read with
Snappy, and written with zstd at level 1. Each result is checked against faro's. faro makes the inputs, which are kept
in DIRECTORY for the next run. They take 250 bytes for each of --rows, and a run needs as much again.
"""

import argparse
import importlib.util
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from peer_jobs import CORES, JOBS, TABLES, TEXTS, TableJob, TextJob, inputs

LEAST_ROWS = 1000
POLARS_TABLES = """
tables = {{
    name: pl.scan_csv(path, try_parse_dates=True) if path.endswith(".csv") else pl.scan_parquet(path)
    for name, path in {tables!r}.items()
}}
target = pl.PartitionBy("out", key={by!r}, include_key=False) if {by!r} else "out/0.parquet"
pl.SQLContext(tables).execute({query!r}).sink_parquet(target, compression="zstd", compression_level=1)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    # Of the largest process.
    peak_bytes: int


def shell(line: str) -> str:
    """Ends the benchmark if the line fails."""
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", line], stdout=subprocess.PIPE, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"peers.py: status {result.returncode} from: {line}")
    return result.stdout


def faro_line(faro: str, arguments: str) -> str:
    launcher = f"{os.environ.get('MPIEXEC', 'mpirun')} --bind-to none -n {CORES}"
    return f"{launcher} {faro} {arguments} -q --threads 1 --memory 256M -T . -o out/"


def duckdb_line(job: TableJob | TextJob, script: str) -> str:
    settings = f"set threads = {CORES}; set preserve_insertion_order = {job.is_ordered};"
    return shlex.join(["duckdb", "-c", settings + script])


def polars_line(script: str) -> str:
    python = [sys.executable, "-W", "ignore", "-c", "import polars as pl\n" + script]
    return f"POLARS_MAX_THREADS={CORES} {shlex.join(python)}"


def inputs_of(job: TableJob | TextJob) -> dict[str, str]:
    """The files, by the names that the job has for them."""
    if isinstance(job, TextJob):
        return {name: f"{name}.tsv" for name in TEXTS if f"{name}.tsv" in job.command}
    return {name: path for name, path in TABLES.items() if re.search(rf"\b{name}\b", job.query)}


def text_lines(faro: str, job: TextJob) -> dict[str, str]:
    views = frames = ""
    for name, path in inputs_of(job).items():
        columns = list(TEXTS[name])
        views += f"create view {name} as from read_csv('{path}', header = false, delim = '\t', names = {columns});"
        frames += f"{name} = pl.scan_csv('{path}', has_header=False, separator='\\t', new_columns={columns})\n"
    return {
        "faro": faro_line(faro, job.command),
        "duckdb": duckdb_line(job, f"{views} copy ({job.duckdb}) to 'out/0.tsv' (header false, delimiter '\t')"),
        "polars": polars_line(f"{frames}{job.polars}.sink_csv('out/0.tsv', include_header=False, separator='\\t')"),
        "gnu": f"{job.gnu} >out/0.tsv",
    }


def table_lines(faro: str, job: TableJob) -> dict[str, str]:
    tables = inputs_of(job)
    arguments = ["sql", job.query, "--to=parquet", *(f"--table={name}={path}" for name, path in tables.items())]
    script = "".join(f"create view {name} as from '{path}';" for name, path in tables.items())
    target = "'out/0.parquet' ("
    if job.directories:
        target = f"'out' (partition_by ({job.directories}), "
        arguments.append(f"--partition-by={job.directories}")
    script += f"copy ({job.query}) to {target}format parquet, compression zstd, compression_level 1)"
    return {
        "faro": faro_line(faro, shlex.join(arguments)),
        "duckdb": duckdb_line(job, script),
        "polars": polars_line(POLARS_TABLES.format(tables=tables, query=job.query, by=job.directories)),
    }


def digest(faro: str, job: TableJob | TextJob) -> str:
    if isinstance(job, TextJob):
        return shell("cat out/[!_]* | cksum" if job.is_ordered else f"{faro} sort -q out/ | cksum")
    row = f"hash(concat_ws('|', {job.cells})) % 1000000007"
    if job.is_ordered:
        return shell(f"{faro} sql -q \"select {row} from 'out/'\" | cksum")
    return shell(f"{faro} sql -q \"select count(*), sum({row}) from 'out/'\"")


def make_input(faro: str, path: str, rows: int) -> None:
    if path == "words.tsv":
        shell(f"{faro} gen text --size {rows * 33} -q -o {path}")
        return
    count, columns = inputs(rows)[path]
    query = shlex.quote(f"select {columns} from 'numbers.tsv'")
    output = {
        ".parquet": f"--compress snappy -o {path}",
        ".csv": f"-o {path}",
        # The kernel caches a file in pieces as large as the writes that made it, and small pieces are slower to read.
        ".tsv": f"--to tsv | tail -n +2 | dd of=made bs=1M iflag=fullblock status=none; mv made {path}",
    }[Path(path).suffix]
    shell(f"seq {count} >numbers.tsv; {faro} sql {query} --no-header -q {output}; rm numbers.tsv")


def measure(line: str, paths: list[str]) -> Run:
    # A virtual machine may be slow to hand back memory that has lain free, so some is touched first.
    megabytes = 2 * sum(Path(path).stat().st_size for path in paths) // 10**6
    shell(f"rm -rf out; mkdir out; cat {shlex.join(paths)} >/dev/null; sync")
    shell(f"dd if=/dev/zero of=ballast bs=1M count={megabytes} status=none; rm ballast")
    shell(f"/usr/bin/time -f '%e %M' -o used bash -o pipefail -c {shlex.quote(line)}")
    seconds, kibibytes = Path("used").read_text().split()
    return Run(float(seconds), 1024 * int(kibibytes))


def race(faro: str, name: str, peers: list[str], rounds: int) -> dict[str, Run]:
    """Each engine's median time and highest peak. The engines take turns, so that the machine's drift falls on all."""
    job = JOBS[name]
    lines = text_lines(faro, job) if isinstance(job, TextJob) else table_lines(faro, job)
    runs: dict[str, list[Run]] = {engine: [] for engine in ["faro", *peers] if engine in lines}
    digests = {}
    for _ in range(rounds):
        for engine, own in runs.items():
            own.append(measure(lines[engine], list(inputs_of(job).values())))
            if engine not in digests:
                digests[engine] = digest(faro, job)
    shutil.rmtree("out")
    if len(set(digests.values())) != 1:
        sys.exit(f"peers.py: the results of {name} differ: {digests}")
    return {
        engine: Run(statistics.median(run.seconds for run in own), max(run.peak_bytes for run in own))
        for engine, own in runs.items()
    }


def find_peers() -> dict[str, str]:
    """The version of each that is installed."""
    asking = {"gnu": "sort --version | sed -n 1p"}
    if shutil.which("duckdb"):
        asking["duckdb"] = "duckdb --version"
    if importlib.util.find_spec("polars"):
        asking["polars"] = polars_line("print(pl.__version__)")
    return {peer: shell(line).strip() for peer, line in sorted(asking.items())}


def parse_options(found: dict[str, str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faro", type=Path, metavar="FARO")
    parser.add_argument("directory", type=Path, metavar="DIRECTORY")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--peers", nargs="*", choices=found, default=list(found), help="of those that are installed")
    parser.add_argument("--rows", type=int, default=30_000_000, help="of the largest table (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is taken (default: %(default)s)")
    options = parser.parse_args()
    if not (options.faro.is_file() and os.access(options.faro, os.X_OK)):
        parser.error(f"{options.faro} is not a program")
    if options.rows < LEAST_ROWS or options.rounds < 1:
        parser.error(f"it needs at least {LEAST_ROWS} rows and one round")
    return options


def main() -> None:
    found = find_peers()
    options = parse_options(found)
    faro = shlex.quote(str(options.faro.resolve()))
    directory = options.directory / f"rows-{options.rows}"
    directory.mkdir(parents=True, exist_ok=True)
    os.chdir(directory)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])

    for peer in ("duckdb", "polars", "gnu"):
        print(f"{peer}: {found.get(peer, 'not installed')}")
    print("\nA peer has its time over faro's, so that over 1 faro is faster, and then its peak RSS.\n")
    print(f"{'job':10} {'faro':>8}", *(f"{peer:>17}" for peer in options.peers), flush=True)
    leads: dict[type, list[float]] = {TableJob: [], TextJob: []}
    for name in options.jobs:
        for path in inputs_of(JOBS[name]).values():
            if not Path(path).exists():
                make_input(faro, path, options.rows)
        runs = race(faro, name, options.peers, options.rounds)
        own = runs.pop("faro").seconds
        cells = {peer: f"{run.seconds / own:.2f}x, {run.peak_bytes / 2**30:.1f} GiB" for peer, run in runs.items()}
        print(f"{name:10} {own:6.2f} s", *(f"{cells.get(peer, '-'):>17}" for peer in options.peers), flush=True)
        if runs:
            leads[type(JOBS[name])].append(min(run.seconds for run in runs.values()) / own)
    for kind, ratios in zip(("tables", "text"), leads.values(), strict=True):
        if ratios:
            print(f"geometric mean on {kind}, against the fastest peer: {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()

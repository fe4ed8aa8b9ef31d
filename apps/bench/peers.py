#!/usr/bin/env python3
"""Times faro beside each peer that is installed: the duckdb command, Polars, and GNU's tools.

All have the same two cores. faro has two ranks of 256M, and DuckDB and Polars have all the memory. Parquet is read with
Snappy, and written with zstd at level 1. faro makes the inputs, about 6 GB of them, and they are kept in DIRECTORY for
the next run. Each result is checked against faro's.
"""

import argparse
import importlib.util
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

CORES = 2


def draw(salt: int, count: object) -> str:
    """SQL for a number under `count`, which depends on the row's `column1`."""
    return f"cast(hash(column1, {salt}) % {count} as bigint)"


def inputs(rows: int) -> dict[str, tuple[int, str]]:
    """Each file's rows, and its select list."""
    trips = f"""column1 as trip, date '2019-01-01' + cast({draw(1, 2000)} as int) as day,
        to_timestamp(1546300800 + 86400 * {draw(1, 2000)} + {draw(2, 86400)}) as began,
        if({draw(3, 40)} = 0, null, {draw(4, rows // 10)}) as rider,
        if({draw(5, 10)} = 0, 0, {draw(6, rows // 100)}) as car,
        cast(1 + {draw(7, 6)} as int) as seats, cast({draw(8, 40000)} / 100 as decimal(10, 2)) as fare,
        {draw(9, 4000)} / 32 as distance, 'plan ' || {draw(10, 4)} as tariff,
        'https://fleet' || {draw(11, 400)} || '.example/r/' || {draw(12, 10**11)} as receipt"""
    return {
        "trips.parquet": (rows, trips),
        "trips.csv": (rows // 3, trips),
        "riders.parquet": (
            rows // 10,
            f"column1 - 1 as rider, 'Rider ' || {draw(13, rows // 50)} as name, {draw(14, 200)} as town",
        ),
        "cars.parquet": (rows // 100, f"column1 - 1 as car, {draw(15, 50)} as model, {draw(16, 90)} as fee"),
        "towns.parquet": (200, "column1 - 1 as town, 'region ' || column1 % 10 as region"),
        "models.parquet": (50, "column1 - 1 as model, 'maker ' || column1 % 5 as maker"),
        "lines.tsv": (rows * 2 // 3, "repeat(md5(cast(column1 as text)), 3) as a"),
        "events.tsv": (rows, f"'user' || {draw(17, rows // 3)} as a, {draw(18, 1000)} as b, {draw(19, 10**15)} as c"),
        "users.tsv": (rows // 3, f"'user' || (column1 - 1) as a, {draw(20, 10**15)} as b"),
    }


@dataclass(frozen=True)
class TableJob:
    query: str
    # The result's columns, in types on which the engines agree.
    cells: str
    directories: str = ""
    is_ordered: bool = False


@dataclass(frozen=True)
class TextJob:
    command: str
    query: str
    gnu: str
    is_ordered: bool = False


TRIP = "trip, day, cast(began as timestamp), rider, car, seats, cast(fare as decimal(18, 2)), distance, tariff, receipt"
SORT = f"LC_ALL=C sort -S 512M --parallel={CORES} -T . -t $'\\t'"
JOBS: dict[str, TableJob | TextJob] = {
    "scan": TableJob(
        "select tariff, seats, count(*) as n, sum(fare * seats) as takings from trips "
        "where day < date '2024-01-01' and receipt like '%fleet1%' group by tariff, seats",
        "tariff, seats, n, takings",
    ),
    "convert": TableJob("select * from export", TRIP),
    "rollup": TableJob(
        "select rider, car, count(*) as n, sum(fare) as paid, max(day) as latest from trips group by rider, car",
        "rider, car, n, paid, latest",
    ),
    "star": TableJob(
        "select name, model, count(*) as n, sum(fare - fee) as margin from trips "
        "join riders using (rider) join cars using (car) where town >= 30 group by name, model",
        "name, model, n, margin",
    ),
    "snowflake": TableJob(
        "select seats, count(*) as n from trips join riders using (rider) join cars using (car) "
        "join towns using (town) join models using (model) "
        "where region = 'region 3' and maker = 'maker 1' group by seats",
        "seats, n",
    ),
    "top3": TableJob(
        "select trip, rider, receipt from (select trip, rider, receipt, row_number() over "
        "(partition by rider order by fare desc, trip desc) as place from trips) as ranked where place <= 3",
        "trip, rider, receipt",
    ),
    "order": TableJob("select * from trips order by car, began, trip", TRIP, is_ordered=True),
    "split": TableJob("select * from trips", TRIP, directories="day"),
    "sort": TextJob("sort lines.tsv", "select * from lines order by column0", f"{SORT} lines.tsv", is_ordered=True),
    "group": TextJob(
        "group -g 1 --agg count --agg sum:2 events.tsv",
        "select column0, count(*), sum(column1) from events group by 1",
        f"{SORT} -k1,1 events.tsv | awk -v OFS='\\t' "
        "'$1 != key { if (n) print key, n, sum; key = $1; n = sum = 0 } { n++; sum += $2 } END { print key, n, sum }'",
    ),
    "join": TextJob(
        "join -j 1 events.tsv users.tsv",
        "select e.*, u.column1 from events e join users u using (column0)",
        f"LC_ALL=C join -t $'\\t' <({SORT} -k1,1 events.tsv) <({SORT} -k1,1 users.tsv)",
    ),
}
TABLES = {name: f"{name}.parquet" for name in ("trips", "riders", "cars", "towns", "models")} | {"export": "trips.csv"}
POLARS = """
import polars as pl
tables = {{
    name: pl.scan_csv(path, try_parse_dates=True) if path.endswith(".csv") else pl.scan_parquet(path)
    for name, path in {tables!r}.items()
}}
target = pl.PartitionBy("out", key={by!r}, include_key=False) if {by!r} else "out/0.parquet"
pl.SQLContext(tables).execute({query!r}).sink_parquet(target, compression="zstd", compression_level=1)
"""


def shell(line: str) -> str:
    return subprocess.check_output(["bash", "-o", "pipefail", "-c", line], text=True)


def duckdb(job: TableJob | TextJob, script: str) -> str:
    settings = f"set threads = {CORES}; set preserve_insertion_order = {job.is_ordered};"
    return shlex.join(["duckdb", "-c", settings + script])


def command_lines(faro: str, job: TableJob | TextJob) -> dict[str, str]:
    """By engine. Each writes to out/."""
    launcher = f"{os.environ.get('MPIEXEC', 'mpirun')} --bind-to none -n {CORES}"
    ours = f"{launcher} {faro} {{}} -q --threads 1 --memory 256M -T . -o out/"
    if isinstance(job, TextJob):
        views = "".join(
            f"create view {name} as from read_csv('{name}.tsv', header = false, delim = '\t');"
            for name in ("lines", "events", "users")
        )
        copy = f"{views} copy ({job.query}) to 'out/0.tsv' (header false, delimiter '\t')"
        return {"faro": ours.format(job.command), "duckdb": duckdb(job, copy), "gnu": f"{job.gnu} >out/0.tsv"}
    tables = {name: path for name, path in TABLES.items() if f" {name}" in job.query}
    arguments = ["sql", job.query, "--to=parquet", *(f"--table={name}={path}" for name, path in tables.items())]
    script = "".join(f"create view {name} as from '{path}';" for name, path in tables.items())
    target = "'out/0.parquet' ("
    if job.directories:
        target = f"'out' (partition_by ({job.directories}), "
        arguments.append(f"--partition-by={job.directories}")
    script += f"copy ({job.query}) to {target}format parquet, compression zstd, compression_level 1)"
    polars = [sys.executable, "-c", POLARS.format(tables=tables, query=job.query, by=job.directories)]
    return {
        "faro": ours.format(shlex.join(arguments)),
        "duckdb": duckdb(job, script),
        "polars": f"POLARS_MAX_THREADS={CORES} {shlex.join(polars)}",
    }


def digest(faro: str, job: TableJob | TextJob) -> str:
    if isinstance(job, TextJob):
        return shell("cat out/[!_]* | cksum" if job.is_ordered else f"{faro} sort out/ | cksum")
    row = f"hash(concat_ws('|', {job.cells})) % 1000000007"
    if job.is_ordered:
        return shell(f"{faro} sql \"select {row} from 'out/'\" | cksum")
    return shell(f"{faro} sql \"select count(*), sum({row}) from 'out/'\"")


def seconds_for(line: str) -> float:
    # A virtual machine may be slow to hand back memory that has lain free, so some is touched first.
    shell("rm -rf out; mkdir out; sync; dd if=/dev/zero of=ballast bs=1M count=4000 status=none; rm ballast")
    start = time.monotonic()
    shell(line)
    return time.monotonic() - start


def race(faro: str, name: str, peers: set[str], rounds: int) -> None:
    lines = {engine: line for engine, line in command_lines(faro, JOBS[name]).items() if engine in {"faro", *peers}}
    times: dict[str, list[float]] = {engine: [] for engine in lines}
    digests = {}
    sizes = {}
    for _ in range(rounds):
        for engine, line in lines.items():
            times[engine].append(seconds_for(line))
            digests[engine] = digest(faro, JOBS[name])
            sizes[engine] = sum(path.stat().st_size for path in Path("out").rglob("*") if path.is_file())
    if len(set(digests.values())) != 1:
        sys.exit(f"{name}: the results differ: {digests}")
    own = statistics.median(times["faro"])
    figures = (
        f"{engine} {statistics.median(seconds) / own:5.2f}x ({sizes[engine] / 1e6:4.0f} MB)"
        for engine, seconds in times.items()
    )
    print(f"{name:10} {own:6.2f} s", *figures, sep="  ", flush=True)


def main() -> None:
    found = {"duckdb": shutil.which("duckdb"), "polars": importlib.util.find_spec("polars"), "gnu": True}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faro", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--peers", nargs="*", choices=found, default=[peer for peer in found if found[peer]])
    parser.add_argument("--rows", type=int, default=30_000_000, help="of the largest table")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is taken")
    options = parser.parse_args()
    faro = shlex.quote(str(options.faro.resolve()))
    directory = options.directory / f"rows-{options.rows}"
    directory.mkdir(parents=True, exist_ok=True)
    os.chdir(directory)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    for name, (rows, columns) in inputs(options.rows).items():
        if not Path(name).exists():
            query = shlex.quote(f"select {columns} from 'numbers.tsv'")
            codec = "--compress snappy" if name.endswith(".parquet") else ""
            make = f"seq {rows} >numbers.tsv; {faro} sql {query} --no-header {codec} -o {name}; rm numbers.tsv"
            shell(make + (f"; sed -i '1{{/^a/d}}' {name}" if name.endswith(".tsv") else ""))
        shell(f"cat {name} >/dev/null")
    for name in options.jobs:
        race(faro, name, set(options.peers), options.rounds)


if __name__ == "__main__":
    main()

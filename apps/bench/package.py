"""Times the Python package against its rivals, on the ranks of `mpirun -np 2 python apps/bench/package.py DIRECTORY`.

It needs mpi4py, pandas and pyarrow. DIRECTORY gets about 1 GB. Each figure is a median of paired rounds.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy
import pandas
from mpi4py import MPI

import faro

ROUNDS = 5
ROWS = 10_000_000
WORLD = MPI.COMM_WORLD


def seconds_for(work: Callable[[], object]) -> float:
    WORLD.Barrier()
    start = time.monotonic()
    work()
    WORLD.Barrier()
    return time.monotonic() - start


def compare(name: str, work: Callable[[], object], rival: Callable[[], object]) -> None:
    rounds = [(seconds_for(work), seconds_for(rival)) for _ in range(ROUNDS)]
    ratio = statistics.median(own / other for own, other in rounds)
    if WORLD.rank == 0:
        print(f"{name}: {ratio:.2f} times ({statistics.median(own for own, _ in rounds):.2f} s)")


def main(directory: Path) -> None:
    chance = numpy.random.default_rng(WORLD.rank)
    frame = pandas.DataFrame({"cell": chance.integers(0, 10**6, ROWS), **{axis: chance.random(ROWS) for axis in "xyz"}})
    named = frame.assign(name="cell " + (frame["cell"] % 1000).astype(str))

    def with_alltoall(own: pandas.DataFrame) -> object:
        owners = pandas.util.hash_pandas_object(own["cell"], index=False) % WORLD.size
        return pandas.concat(WORLD.alltoall([own[owners == rank] for rank in range(WORLD.size)]))

    with faro.Context(WORLD, memory="2G") as context:

        def exchange(name: str, own: pandas.DataFrame) -> None:
            compare(name, lambda: context.from_local(own).partition_by("cell").local(), lambda: with_alltoall(own))

        exchange("partition_by of numbers, against pandas and alltoall", frame)
        exchange("the same with a column of text", named)

        context.from_local(named).write(directory / "in", overwrite=True)
        table = context.read(directory / "in")
        compare(
            "map_batches that returns its input, against none",
            lambda: table.map_batches(lambda rows: rows).write(directory / "out", overwrite=True),
            lambda: table.write(directory / "out", overwrite=True),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

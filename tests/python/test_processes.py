"""Ranks, signals, forks and exits."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest


def test_ranks_under_a_launcher(run):
    run(
        """
        with faro.Context(memory="128M") as context:
            assert context.size == 3
            own = {"n": range(context.rank, 30_000, 2)} if context.rank < 2 else None
            table = context.from_local(own)
            assert pa.table(table.local())["n"].to_pylist() == (list(own["n"]) if own else [])
            late = table.map_batches(lambda rows: rows if rows["n"][0].as_py() % 2 else None)
            assert late.count() == 15_000
            assert table.sort("n").to_arrow()["n"].to_pylist() == list(range(30_000))
            shares = context.from_local({"size": [table.shuffle().batches().rows]})
            assert sum(shares.to_arrow()["size"].to_pylist()) == 30_000
            assert faro.sql("select * from t", t={"n": [1, 2]}).count() == 2
            try:
                faro.sql("select * from t", t={"n": [1, context.rank]})
                raise SystemExit("no error")
            except faro.UsageError as error:
                assert "from_local" in str(error)
        """,
        ranks=3,
    )


def test_inside_an_mpi4py_program(run):
    run(
        """
        from mpi4py import MPI
        half = MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank % 2)
        with faro.Context(half) as context:
            mine = context.from_local({"cell": [n % 50 for n in range(5000)]}).partition_by("cell").local().to_arrow()
        cells = half.allgather(set(mine["cell"].to_pylist()))
        assert sum(map(len, cells)) == 50 and all(cells) and half.allreduce(len(mine)) == 10_000

        MPI.get_vendor = lambda: ("MPICH", (4, 0, 0))
        try:
            faro.Context(half)
            raise SystemExit("no error")
        except faro.UsageError as error:
            assert "faro was built for" in str(error)
        """,
        ranks=4,
    )


def test_an_exception_on_one_rank_reaches_all(run):
    done = run(
        """
        context = faro.Context()
        table = context.from_local({"n": [context.rank]})
        try:
            table.map_batches(lambda rows: {"x": [1 / (rows["n"][0].as_py() - 1)]}, "x double").count()
        except ZeroDivisionError:
            print("own on", context.rank)
        except faro.CallbackError as error:
            assert "ZeroDivisionError" in str(error) and "job.py" in str(error)
        assert table.count() == 3
        """,
        ranks=3,
    )
    assert done.stdout == "own on 1\n"


@pytest.mark.parametrize("opening", ["with faro.Context() as context:", "if context := faro.Context():"])
def test_a_rank_that_fails_between_actions_hangs_no_other(run, opening):
    script = f"""
        {opening}
            assert context.rank == 0, "only one"
            context.sql("select 1").count()
        """
    assert "rank 1 has left the Context" in run(script, ranks=2, fails=True).stderr


ENDLESS_JOIN = "faro.sql('select count(*) from t a, t b where a.n + b.n < 0', t=table).to_arrow()"


@pytest.mark.parametrize(
    ("number", "job"),
    [(signal.SIGINT, ENDLESS_JOIN), (signal.SIGINT, "table.map_batches(spin)"), (signal.SIGTERM, ENDLESS_JOIN)],
)
def test_a_signal_ends_a_job_and_leaves_no_scratch(command_for, number, job):
    script = f"""
        def spin(rows):
            while True:
                pass
        with faro.Context(progress=True, settings={{"shuffle.store.memory": 0}}) as context:
            table = context.from_local({{"n": range(10**6)}}).sort("n desc").cache()
            table.count()
            print(flush=True)
            {job}
        """
    with subprocess.Popen(command_for(script), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            assert any(path.is_file() for path in Path("scratch").rglob("*"))
            time.sleep(0.5)
            process.send_signal(number)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == -number
    assert ("KeyboardInterrupt" in errors) == (number == signal.SIGINT)
    assert os.listdir("scratch") == []


def test_a_long_job_shows_progress(run):
    done = run("""
        import time
        with faro.Context(progress=True, threads=1, settings={"input.split_size": "8K"}) as context:
            context.from_local({"n": range(2000)}).map_batches(lambda rows: time.sleep(0.6), "n bigint").count()
    """)
    assert "tasks" in done.stderr and "map_batches" in done.stderr


def test_forks_and_an_exit_with_tables_alive(run):
    run("""
        import multiprocessing, os, sys, warnings
        warnings.simplefilter("ignore")
        context = faro.Context(settings={"shuffle.store.memory": 0})
        table = context.from_local({"n": range(1000)}).sort("n desc").map_batches(lambda rows: rows).cache()
        batches = table.batches(10)
        next(batches)

        def in_child(number):
            try:
                table.count()
            except faro.UsageError as error:
                return "fork" in str(error) and faro.sql("select 1").count() == 1

        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert all(pool.map(in_child, range(4)))
        if os.fork() == 0:
            del table, context
            sys.exit(0)
        assert os.wait()[1] == 0
        assert table.count() == 1000
    """)


def test_a_function_cannot_wait_for_its_own_context(run):
    run(
        """
        table = faro.from_local({"n": [1]})
        try:
            table.map_batches(lambda rows: table, "n bigint").count()
            raise SystemExit("no error")
        except faro.UsageError as error:
            assert "that job's Context" in str(error)
        """
    )


def test_a_failure_elsewhere_ends_a_running_function(run):
    run(
        """
        import time
        context = faro.Context()
        def fail_or_spin(rows):
            while context.rank == 1:
                time.sleep(0.01)
            time.sleep(0.5)
            raise LookupError
        try:
            context.from_local({"n": [1]}).map_batches(fail_or_spin, "n bigint").count()
        except LookupError if context.rank == 0 else faro.CallbackError:
            assert context.from_local({"n": [1]}).count() == 2
        """,
        ranks=2,
    )


def test_a_thread_keeps_its_locals_between_calls(run):
    run(
        """
        import threading
        own = threading.local()
        def count_calls(rows):
            own.calls = getattr(own, "calls", 0) + 1
            return {"calls": [own.calls]}
        with faro.Context(threads=1) as context:
            calls = context.from_local({"n": range(5)}).map_batches(count_calls, "calls bigint", batch_rows=1)
            assert calls.to_arrow()["calls"].to_pylist() == [1, 2, 3, 4, 5]
        """
    )


def test_a_worker_of_multiprocessing_leaves_no_scratch(run):
    run(
        """
        import multiprocessing
        worker = multiprocessing.get_context("fork").Process(target=lambda: faro.from_local({"n": [1]}).batches())
        worker.start()
        worker.join()
        assert worker.exitcode == 0
        """
    )


def test_integers_are_not_rounded_to_match_another_ranks_floats(run):
    done = run("c = faro.Context(); c.from_local({'id': [0.5 if c.rank else 2**53 + 1]}).show()", ranks=2, fails=True)
    assert "would change its value" in done.stderr and "9007199254740993" in done.stderr


@pytest.mark.parametrize("action", ["pa.table(slow)", "table.map_batches(wait_for_itself, 'i bigint').count()"])
def test_ctrl_c_ends_a_stream_and_a_deadlock(run, action):
    run(
        f"""
        import concurrent.futures, os, signal, threading
        table = faro.from_local({{"i": range(500_000)}})
        slow = faro.sql("select count(*) as n from t a, t b where (a.i + b.i) % 7 = 3", t=table)
        def wait_for_itself(rows):
            concurrent.futures.ThreadPoolExecutor(1).submit(table.count).result()
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {action}
            raise SystemExit("not interrupted")
        except KeyboardInterrupt:
            assert table.count() == 500_000
        """
    )


def test_exit_cancels_a_daemon_threads_job(run):
    run(
        """
        import threading, time
        slow = faro.sql("select sum((a.i + b.i) % 7) from t a, t b", t={"i": range(1_000_000)})
        threading.Thread(target=slow.show, daemon=True).start()
        time.sleep(0.5)
        """
    )

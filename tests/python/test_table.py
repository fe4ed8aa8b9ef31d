"""The methods of a Table, in a job of one rank."""

import concurrent.futures
import datetime
import decimal
import doctest
import os
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import faro


def rows_of(table):
    return [tuple(row.values()) for row in table.to_arrow().to_pylist()]


def numbers(context, count):
    return context.from_local({"n": range(count)})


@pytest.mark.parametrize("page", ["python.md", "corpus.md", "cookbook.md"])
def test_the_examples_in_the_docs(page, context):
    text = (Path(__file__).parents[2] / "docs" / page).read_text().replace("\n```", "\n\n```")
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert outcome.attempted > 0 and outcome.failed == 0


@pytest.mark.parametrize(
    "value",
    [None, True, 7, -(2**63), 0.1, "it's $1", b"\0\\\xff", decimal.Decimal("-0.50"), datetime.date(2024, 2, 29)]
    + [datetime.datetime(2024, 2, 29, 1, 2, 3, 4), datetime.time(23, 59)]
    + [datetime.datetime(2024, 2, 29, tzinfo=datetime.timezone(datetime.timedelta(hours=-5)))],
    ids=repr,
)
def test_a_parameter_is_a_value_of_its_own_type(context, value):
    [(got,)] = rows_of(context.sql("select $1", [value]))
    assert got == value and type(got) is type(value)


def test_a_timedelta_is_an_interval(context):
    shifted = context.sql("select timestamp '2024-01-02' + $1", [-datetime.timedelta(microseconds=1)])
    assert rows_of(shifted) == [(datetime.datetime(2024, 1, 1, 23, 59, 59, 999999),)]


def test_repr_and_schema_run_nothing(context):
    table = numbers(context, 3).map_batches(lambda rows: 1 / 0, "a decimal(9, 2), b text[]")
    assert repr(table) == "faro.Table(a: decimal(9,2), b: text[])"
    assert pa.schema(table.schema).types == [pa.decimal128(9, 2), pa.list_(pa.string())]


def test_errors_have_kinds(context):
    with pytest.raises(faro.IoError, match="absent.csv"):
        context.read("absent.csv")
    with pytest.raises(faro.UsageError, match="no column 'm'"):
        numbers(context, 1).where("m > 0")
    with pytest.raises(faro.DataError, match="'x'"):
        context.from_local({"s": ["x"]}).select("s::int").to_arrow()
    with pytest.raises(faro.UsageError, match="memory"):
        faro.Context(memory="much")


def test_paths_and_outputs(context):
    table = context.from_local({"k": ["a", "b"], "n": [1, 2]})
    table.write(Path("parts"))
    table.write("tree", "jsonl", partition_by="k")
    table.write(b"\xff.csv")
    assert Path("parts/part-00000.parquet").exists() and Path("tree/k=b/part-00000.jsonl").exists()
    assert rows_of(context.read(Path(os.fsdecode(b"\xff.csv")), types={"n": "text"})) == [("a", "1"), ("b", "2")]
    with pytest.raises(faro.Error, match="overwrite"):
        table.write("parts")
    table.limit(1).write("parts", overwrite=True)
    assert pq.read_table("parts").num_rows == 1


def test_a_learnt_schema_passes_over_empty_and_null_results(context):
    def late(rows):
        first = rows["n"][0].as_py()
        return None if first == 0 else {"x": []} if first == 1 else {"x": [None if first == 2 else "a"]}

    assert rows_of(numbers(context, 4).map_batches(late, batch_rows=1)) == [(None,), ("a",)]
    assert numbers(context, 4).where("n < 0").map_batches(lambda rows: rows).schema == {"n": "bigint"}


def test_a_result_that_would_lose_by_the_learnt_schema_is_refused(context):
    def drifts(rows):
        return {"x": [1 if rows["n"][0].as_py() == 0 else 1.5]}

    with pytest.raises(faro.CallbackError, match="'x' as double, where its first result has bigint"):
        numbers(context, 2).map_batches(drifts, batch_rows=1).to_arrow()
    assert rows_of(numbers(context, 2).map_batches(drifts, {"x": "double"}, batch_rows=1)) == [(1.0,), (1.5,)]
    with pytest.raises(faro.CallbackError, match="column 'x'"):
        numbers(context, 2).map_batches(drifts, pa.schema({"y": pa.int64()})).to_arrow()


def test_learning_a_schema_costs_no_second_shuffle(context):
    numbers(context, 1000).map_groups("n % 10", lambda rows: {"size": [len(rows)]}).count()
    assert context.metrics()["shuffle_records_written"] < 1500


def test_groups_come_whole_and_in_order(context):
    table = context.from_local({"n": range(200_000), "k": [None, "a", "b", "c"] * 50_000})

    def check(group):
        first = group["n"][0].as_py()
        return {"first": [first], "is_whole": [group["n"].to_pylist() == list(range(first, 200_000, 4))]}

    assert rows_of(table.map_groups("k", check).sort("first")) == [(first, True) for first in range(4)]


def test_a_group_that_is_too_large_is_named():
    with faro.Context(memory="64M") as context:
        wide = numbers(context, 100_000).select("repeat('x', 1000) as text", key="'hot'")
        with pytest.raises(faro.OutOfMemoryError, match="the group 'hot' is too large"):
            wide.map_groups("key", lambda group: None, "n bigint").count()


def test_a_functions_exception_comes_back_as_itself(context):
    mine = KeyError("mine")

    def fail(rows):
        raise mine

    with pytest.raises(KeyError) as caught:
        numbers(context, 5).map_batches(fail, "n bigint").count()
    assert caught.value is mine and caught.traceback[-1].name == "fail"
    with pytest.raises(faro.UsageError, match="cannot use that job's Context"):
        numbers(context, 5).map_batches(lambda rows: context.sql("select 1"))
    assert numbers(context, 5).count() == 5


def test_other_threads_run_during_a_job_and_may_cancel_it(context):
    has_started = threading.Event()
    canceller = threading.Thread(target=lambda: has_started.wait() and context.cancel())
    canceller.start()
    left = numbers(context, 10**6).map_batches(lambda rows: has_started.set() or rows, "n bigint")
    with pytest.raises(faro.CancelledError):
        context.sql("select count(*) from l, r where l.n + r.n < 0", l=left, r=numbers(context, 10**6)).to_arrow()
    canceller.join()


def test_batches_have_the_size_asked_for_and_outlast_their_context():
    with faro.Context(memory="64M") as context:
        table = numbers(context, 1_000_000)
        batches = table.batches(300_000)
    assert [len(batch) for batch in batches] == [300_000] * 3 + [100_000]
    assert sum(pc.sum(batch["n"]).as_py() for batch in batches) == sum(range(1_000_000))
    assert os.listdir("scratch") == []
    with pytest.raises(faro.UsageError, match="closed"):
        table.count()


def test_a_cache_runs_its_input_once(context):
    calls = []
    table = numbers(context, 1).map_batches(lambda rows: calls.append(1) or rows, "n bigint").cache()
    assert (table.count(), table.join(table, "n").count(), len(calls)) == (1, 1, 1)


def test_the_report_names_the_stages(context):
    numbers(context, 10).group_by("n % 2").agg(rows="count(*)").count()
    context.report("run.html")
    assert "aggregate" in Path("run.html").read_text()


def test_columns_are_replaced_and_dropped(context):
    table = context.from_local({"a b": [1], "v": [2], "w": [3]}).with_columns(v="v + 1", x="w").drop("w")
    assert table.to_arrow().to_pylist() == [{"a b": 1, "v": 3, "x": 3}]
    assert table.schema.names == ["a b", "v", "x"]


def test_arguments_that_would_lose_their_meaning_are_refused(context):
    table = context.from_local({"v": [1]})
    for call in (lambda: table.sort({"v": "desc"}), lambda: context.from_local({"s": "abc"}), table.group_by("v").agg):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(faro.UsageError):
        context.read([])


def test_integers_reach_pandas_whole(context):
    table = context.from_local({"n": [2], "ids": [[2**60 + 1, None]]})
    assert table.select(total="sum(n)").to_pandas()["total"].dtype == "int64"
    assert list(table.to_pandas()["ids"][0]) == [2**60 + 1, None]


def test_each_thread_gets_its_own_functions_exception(context):
    table = context.from_local({"v": [1]})

    def key_of(number):
        with pytest.raises(KeyError) as raised:
            table.map_batches(lambda _: {}[number], "v bigint").count()
        return raised.value.args[0]

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        assert list(pool.map(key_of, range(60))) == list(range(60))

"""Data goes in and comes out as it was, in every layout that the libraries send."""

import datetime
import decimal
import random
import uuid

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import faro

WORDS = ["", "ö", "twelve bytes", "thirteen byte", "x" * 300]
NUMBERS = [0, 1, 100, 127]
LISTS = [[], [1], [None, 2, 3]]
PAIR = pa.struct([("a", pa.int32()), ("b", pa.list_(pa.string()))])
DECIMALS = [decimal.Decimal("-1.25"), decimal.Decimal("999.99")]

KEPT = [
    *[(pa.type_for_alias(f"{sign}int{bits}"), NUMBERS) for sign in ("", "u") for bits in (8, 16, 32, 64)],
    (pa.uint64(), [2**64 - 1]),
    (pa.int8(), [-128]),
    (pa.null(), [None]),
    (pa.bool_(), [True, False]),
    *[(kind, [-0.0, 1.5, 2.0**-24, 65504.0, float("inf")]) for kind in (pa.float16(), pa.float32(), pa.float64())],
    (pa.string(), WORDS),
    (pa.json_(), ["{}", "[1]"]),
    (pa.uuid(), [uuid.UUID(int=7**40).bytes]),
    (pa.binary(), [b"", b"\0\xff"]),
    (pa.binary(3), [b"abc"]),
    (pa.decimal128(5, 2), DECIMALS),
    (pa.decimal128(38, 2), [*DECIMALS, decimal.Decimal("-" + "9" * 36 + ".99")]),
    (pa.date32(), [-1, 20000]),
    (pa.time32("ms"), NUMBERS),
    (pa.time64("ns"), NUMBERS),
    (pa.timestamp("ms"), [-5, 10**12]),
    (pa.timestamp("us", "UTC"), NUMBERS),
    (pa.timestamp("ns", "Europe/Oslo"), NUMBERS),
    *[(pa.duration(unit), [-5, 10**6]) for unit in ("s", "ns")],
    (pa.month_day_nano_interval(), [(1, -2, 3000)]),
    (pa.list_(pa.int64()), LISTS),
    (pa.list_(PAIR), [[], [None, {"a": 1, "b": ["x", None]}, {"a": None, "b": None}]]),
    (pa.map_(pa.string(), pa.float64()), [[], [("k", 1.0), ("l", None)]]),
]
CONVERTED = [
    *[(kind, WORDS, pa.string()) for kind in (pa.large_string(), pa.string_view())],
    (pa.dictionary(pa.int8(), pa.string()), WORDS, pa.string()),
    (pa.dictionary(pa.uint32(), pa.int64()), NUMBERS, pa.int64()),
    *[(kind, [b"", b"y" * 20], pa.binary()) for kind in (pa.large_binary(), pa.binary_view())],
    *[(make(pa.int8()), LISTS, pa.list_(pa.int8())) for make in (pa.large_list, pa.list_view, pa.large_list_view)],
    (pa.list_(pa.float32(), 2), [[1.0, None], [2.0, 3.0]], pa.list_(pa.float32())),
    *[(make(5, 2), DECIMALS, pa.decimal128(5, 2)) for make in (pa.decimal32, pa.decimal64, pa.decimal256)],
    (pa.date64(), [datetime.date(1969, 12, 31)], pa.date32()),
    (pa.time32("s"), NUMBERS, pa.time32("ms")),
    (pa.timestamp("s"), NUMBERS, pa.timestamp("ms")),
]


@pytest.mark.parametrize(("kind", "values", "result"), [(*case, case[0]) for case in KEPT] + CONVERTED, ids=str)
@pytest.mark.parametrize("has_nulls", [False, True])
def test_a_column_survives_slices_chunks_and_a_shuffle(context, kind, values, result, has_nulls):
    chance = random.Random(1)
    whole = pa.array(chance.choices(values + [None] * has_nulls, k=3000), kind)
    column = pa.chunked_array([whole[3:1500], whole[:0], whole[1501:]])
    given = pa.table({"n": range(len(column)), "x": column})
    table = context.from_local(given)
    shuffled = table.shuffle(1).map_batches(lambda rows: rows, batch_rows=700).sort("n")
    for got in table.to_arrow(), pa.table(shuffled), pa.Table.from_batches(shuffled.batches(999)):
        got.validate(full=True)
        assert got["x"].type == result
        assert got["x"].to_pylist() == column.to_pylist()


def test_members_of_a_null_struct_are_null(context):
    hidden = pa.StructArray.from_arrays([pa.array([1, 2, 3])], ["a"], mask=pa.array([False, True, False]))[1:]
    assert context.from_local({"s": hidden}).select("s.a").to_arrow()["a"].to_pylist() == [None, 3]


def test_long_lists_are_read_in_small_batches():
    row = pa.array(range(50_000), pa.int32())
    lists = pa.FixedSizeListArray.from_arrays(pa.concat_arrays([row] * 300), len(row))
    with faro.Context(memory="64M") as context:
        assert context.from_local({"v": lists}).where("v[50000] = 49999").count() == 300


def test_frames_of_each_library(context):
    sales = pd.DataFrame({"item": pd.Categorical(["a", "b", "a", None]), "n": [1, 2, 3, 4]}).iloc[[2, 0, 1, 3]]
    prices = pl.DataFrame({"item": ["a", "b"], "price": [1.5, 10.0]})
    names = duckdb.sql("select * from (values ('a', 'tea'), ('b', 'cake')) t(item, name)")
    query = "select name, sum(n * price) as total from s join p using (item) join d using (item) group by 1"
    totals = context.sql(query, s=sales, p=prices, d=names).sort("total desc")
    expected = {"name": ["cake", "tea"], "total": [20.0, 6.0]}
    assert totals.to_pandas().to_dict("list") == expected
    assert totals.to_polars().to_dict(as_series=False) == pl.DataFrame(totals).to_dict(as_series=False) == expected
    assert duckdb.sql("select sum(total) from totals").fetchone() == (26.0,)
    assert context.from_local(sales).schema.names == ["item", "n"]
    assert context.from_local(sales.set_index("item")).schema.names == ["n", "item"]


def test_large_integers_beside_nulls_reach_pandas_whole(context):
    assert context.from_local({"n": [2**62 + 1, None]}).to_pandas()["n"][0] == 2**62 + 1


def test_what_cannot_cross_is_an_error(context):
    with pytest.raises(faro.UsageError, match="'u' has the Arrow format"):
        context.from_local({"u": pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])})
    with pytest.raises(faro.UsageError, match="two columns called 'a'"):
        context.from_local(pa.table([[1], [2]], names=["a", "a"]))
    with pytest.raises(TypeError, match="list is no table"):
        context.from_local([1, 2])
    with open("latin.csv", "wb") as file:
        file.write(b"name\nZo\xeb\n")
    with pytest.raises(faro.DataError, match="text is UTF-8"):
        context.read("latin.csv").to_arrow()


def test_the_package_needs_no_other_library(run):
    run("""
        import subprocess, sys
        code = '''
        import faro, sys
        assert faro.from_local(faro.sql("select 1 as n").local()).count() == 1
        assert not {"pyarrow", "numpy", "faro._mpi"} & set(sys.modules)
        assert "libmpi" not in open("/proc/self/maps").read()
        '''
        subprocess.run([sys.executable, "-B", "-c", code], check=True)
    """)


@pytest.mark.parametrize(
    ("given", "declared"),
    [
        (pa.array([{"b": 1, "a": 2}]), pa.struct([("a", pa.int64()), ("b", pa.int64())])),
        (pa.array([[1]], pa.list_(pa.duration("s"))), pa.list_(pa.duration("ms"))),
        (pa.array([1], pa.timestamp("us")), pa.timestamp("us", "UTC")),
        (pa.array([2**53 + 1]), pa.float64()),
        (pa.array([2.5]), pa.int64()),
        (pa.array([1], pa.timestamp("us")), pa.date32()),
        (pa.array([70000.0]), pa.float16()),
    ],
)
def test_a_result_is_never_taken_for_another_value(context, given, declared):
    table = context.from_local({"n": [1]}).map_batches(lambda _: {"x": given}, pa.schema([("x", declared)]))
    with pytest.raises(faro.Error):
        table.to_arrow()


def test_a_member_keeps_its_annotation(context):
    column = pa.array([{"took": 5}], pa.struct([("took", pa.duration("ms"))]))
    assert context.from_local({"s": column}).select("s.took").to_arrow().schema.types == [pa.duration("ms")]


def test_long_texts_in_a_frame_keep_the_cap():
    texts = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 500_000])
    with faro.Context(memory="64M", threads=1) as small:
        assert small.from_local({"t": texts}).where("length(upper(t)) > 1").count() == 1000

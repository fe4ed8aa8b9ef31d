"""faro reads what pyarrow writes, and pyarrow reads what faro writes. The argument is the tool."""

import datetime
import decimal
import itertools
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import polars
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

FARO = str(Path(sys.argv.pop(1)).resolve())
# Sixteen tasks under the least cap have shares so small that a page of a megabyte goes to scratch.
TIGHT = "--memory", "64M", "--threads", "16"


def sample_table(rows):
    """Every type, with nulls at every depth."""
    chance = random.Random(17)

    def maybe(make):
        return lambda: None if chance.random() < 0.15 else make()

    def between(least, most):
        return lambda: chance.choice([least, most, chance.randint(least, most), chance.randint(0, 5)])

    def list_of(make):
        return lambda: [maybe(make)() for _ in range(chance.choice([0, 1, 2, 5]))]

    def word():
        return chance.choice(["", "ö", "same", f"{chance.getrandbits(90):x}"])

    def exact(digits):
        return lambda: decimal.Decimal(f"{between(1 - 10**digits, 10**digits - 1)()}e-2")

    kinds = [(pa.bool_(), lambda: chance.random() < 0.5), (pa.null(), lambda: None)]
    for bits in 8, 16, 32, 64:
        kinds.append((pa.type_for_alias(f"int{bits}"), between(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)))
        kinds.append((pa.type_for_alias(f"uint{bits}"), between(0, 2**bits - 1)))
    kinds += [(kind, lambda: chance.uniform(-9, 9)) for kind in (pa.float32(), pa.float64())]
    kinds += [(pa.decimal128(digits, 2), exact(digits)) for digits in (5, 17, 25, 38)]
    kinds += [
        (pa.timestamp(unit, zone), between(-(2**40), 2**40)) for unit in ("ms", "us", "ns") for zone in (None, "UTC")
    ]
    kinds += [(kind, between(0, 86_399_999)) for kind in (pa.time32("ms"), pa.time64("us"), pa.time64("ns"))]
    kinds += [
        (pa.date32(), between(-100_000, 100_000)),
        (pa.string(), word),
        (pa.binary(), lambda: chance.randbytes(chance.randrange(4))),
        (pa.binary(20), lambda: chance.randbytes(20)),
        (pa.list_(pa.list_(pa.string())), list_of(list_of(word))),
        (pa.map_(pa.string(), pa.list_(pa.int32())), lambda: [(key, maybe(list_of(int))()) for key in word()[:3]]),
        (
            pa.struct({"a": pa.struct({"b": pa.int64()}), "c": pa.list_(pa.struct({"d": pa.string()}))}),
            lambda: {"a": maybe(lambda: {"b": maybe(int)()})(), "c": maybe(list_of(lambda: {"d": word()}))()},
        ),
    ]
    columns = {f"c{at}": pa.array([maybe(make)() for _ in range(rows)], kind) for at, (kind, make) in enumerate(kinds)}
    return pa.table({"id": pa.array(range(rows)), **columns})


class Exchange(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.source = self.folder / "in.parquet"

    def run_faro(self, *arguments):
        return subprocess.run([FARO, *arguments], cwd=self.folder, capture_output=True, text=True, timeout=200)

    def faro(self, *arguments):
        done = self.run_faro(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_refused(self, message, *arguments):
        done = self.run_faro(*arguments)
        self.assertGreater(done.returncode, 0)
        self.assertIn(message, done.stderr)

    def assert_passes_through(self, *options):
        self.faro("sql", "select * from 'in.parquet'", "-o", "out.parquet", *options)
        written = pq.read_table(self.folder / "out.parquet", page_checksum_verification=True)
        given = pq.read_table(self.source)
        self.assertEqual(written.schema.types, given.schema.types)
        for name in given.column_names:
            self.assertTrue(written[name].equals(given[name]), f"{name}: {given[name].type}")

    def test_every_type_in_every_kind_of_page(self):
        table = sample_table(2500)
        for codec, version, dictionary, written in [
            ("none", "1.0", False, "gzip"),
            ("snappy", "2.0", True, "none"),
            ("gzip", "2.0", False, "snappy"),
            ("lz4", "1.0", True, "zstd"),
        ]:
            with self.subTest(codec):
                options = {"data_page_version": version, "use_dictionary": dictionary, "write_page_checksum": True}
                small = {"data_page_size": 500, "write_batch_size": 70, "dictionary_pagesize_limit": 2000}
                pq.write_table(table, self.source, 1100, compression=codec, **options, **small)
                self.assert_passes_through("--compress", written)

    def test_annotations_zones_and_durations_pass_through(self):
        nested = pa.struct(
            [("at", pa.timestamp("ms", "Asia/Kolkata")), ("laps", pa.map_(pa.string(), pa.duration("s")))]
        )
        annotated = {
            "id": pa.array([bytes(range(16)), None], pa.uuid()),
            "json": pa.array(["{}", None], pa.json_()),
            "half": pa.array([-(2.0**-24), 65504.0], pa.float16()),
            "at": pa.array([1, None], pa.timestamp("ns", "Europe/Oslo")),
            "took": pa.array([-1, None], pa.duration("us")),
            "nested": pa.array([[{"at": 1, "laps": [("a", 2)]}], None], pa.list_(nested)),
        }
        table = sample_table(2).drop_columns("id")
        for name, column in annotated.items():
            table = table.append_column(name, column)
        pq.write_table(table, self.source)
        self.assert_passes_through()
        self.assertEqual(polars.read_parquet(self.folder / "out.parquet")["at"].dtype.time_zone, "Europe/Oslo")

        computed = "select upper(id) as a, id::text as b, half / 3 as c, coalesce(json, 'x') as d from 'in.parquet'"
        self.faro("sql", f"{computed} union all select id, id, half, json from 'in.parquet'", "-o", "out.parquet")
        self.assertEqual(pq.read_schema(self.folder / "out.parquet").types[::3], [pa.string()] * 2)

    def test_durations_of_two_units_are_not_mixed(self):
        for unit in "s", "ms":
            pq.write_table(pa.table({"took": pa.array([1], pa.duration(unit))}), self.folder / f"{unit}.parquet")
        self.assert_refused("bigint of s in", "sql", "select sum(took) from '*s.parquet'")

    def test_slices_of_a_row_group(self):
        pq.write_table(sample_table(2500), self.source, data_page_size=500, write_batch_size=70)
        self.assert_passes_through("--threads", "3", "--set", "input.split_size=10K")
        self.assertEqual(pq.read_metadata(self.folder / "out.parquet").num_row_groups, 3)

    def test_every_encoding(self):
        table = sample_table(3000)
        pq.write_table(table, self.source)
        leaves = pq.read_metadata(self.source).schema
        for encoding, types in [
            ("DELTA_BINARY_PACKED", ["INT32", "INT64"]),
            ("DELTA_LENGTH_BYTE_ARRAY", ["BYTE_ARRAY"]),
            ("DELTA_BYTE_ARRAY", ["BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"]),
            ("BYTE_STREAM_SPLIT", ["INT32", "INT64", "FLOAT", "DOUBLE", "FIXED_LEN_BYTE_ARRAY"]),
            ("RLE", ["BOOLEAN"]),
        ]:
            with self.subTest(encoding):
                chosen = {leaf.path: encoding for leaf in leaves if leaf.physical_type in types}
                pq.write_table(table, self.source, use_dictionary=False, column_encoding=chosen)
                self.assert_passes_through()

    def test_deltas_of_every_width_are_read_by_others(self):
        chance = random.Random(3)
        columns = {}
        for bits in 32, 64:
            for width in range(bits + 1):
                # Only some steps are wide, so that deltas stay the smaller encoding. The sums wrap.
                steps = (chance.getrandbits(width if row // 64 % 9 == 0 else 2) + 1 for row in range(5001))
                values = [total % 2**bits - 2 ** (bits - 1) for total in itertools.accumulate(steps)]
                columns[f"{bits}-{width}"] = pa.array([*values, None], pa.type_for_alias(f"int{bits}"))
        pq.write_table(pa.table(columns), self.source)
        self.assert_passes_through()
        written = self.folder / "out.parquet"
        chunks = pq.read_metadata(written).row_group(0).to_dict()["columns"]
        self.assertGreater(sum("DELTA_BINARY_PACKED" in chunk["encodings"] for chunk in chunks), 80)
        self.assertTrue(polars.read_parquet(written).equals(polars.read_parquet(self.source)))
        written.replace(self.source)
        self.assert_passes_through()

    def test_pages_and_dictionaries_that_do_not_fit(self):
        chance = random.Random(3)
        words = [f"{chance.getrandbits(chance.randrange(1, 400)):x}" * chance.randrange(1, 4) for _ in range(40_000)]
        numbers = [[chance.getrandbits(30) for _ in range(6)] for _ in words]
        table = pa.table({"word": words, "numbers": numbers})
        large = {"data_page_size": 2**30, "dictionary_pagesize_limit": 2**30, "max_rows_per_page": 2**30}
        for at, codec in enumerate(["snappy", "lz4", "zstd", "gzip", "brotli", "none"]):
            with self.subTest(codec):
                options = {"use_dictionary": at % 3 == 2, "data_page_version": "2.0" if at % 2 else "1.0"}
                pq.write_table(
                    table,
                    self.source,
                    compression=codec,
                    compression_level=1 if at in (3, 4) else None,
                    **large,
                    **options,
                )
                self.assert_passes_through(*TIGHT)

    def test_int96_is_read_in_microseconds_and_loses_nothing(self):
        far = pa.table({"at": [datetime.datetime(9999, 12, 31, 1, 2, 3, 4)]})
        pq.write_table(far, self.source, use_deprecated_int96_timestamps=True)
        self.assertEqual(self.faro("sql", "select * from 'in.parquet'"), "at\n9999-12-31 01:02:03.000004\n")
        fine = pa.table({"at": pa.array([1], pa.timestamp("ns"))})
        pq.write_table(fine, self.source, use_deprecated_int96_timestamps=True)
        self.assert_refused("timestamp(9)", "sql", "select * from 'in.parquet'")
        self.assert_passes_through("--type", "at=timestamp(9)")

    def test_statistics_hide_no_nan_and_no_unsigned_value(self):
        table = pa.table({"x": [1.0, float("nan")], "u": pa.array([1, 2**32 - 1], pa.uint32()), "s": ["a", "é"]})
        pq.write_table(table, self.source)
        for condition in "x > 5", "x = 'nan'", "x <> 1", "u > 5", "s > 'z'":
            self.assertEqual(self.faro("sql", f"select s from 'in.parquet' where {condition}"), "s\né\n", condition)

    def test_statistics_are_those_that_pyarrow_finds(self):
        pq.write_table(sample_table(500), self.source)
        self.assert_passes_through()
        given, written = (pq.read_metadata(self.folder / name).row_group(0) for name in ("in.parquet", "out.parquet"))
        for column in range(given.num_columns):
            ours, theirs = written.column(column).statistics, given.column(column).statistics
            if theirs is None or not theirs.has_min_max:
                continue
            is_decimal = theirs.logical_type.type == "DECIMAL"
            facts = [(of.min, of.max) if is_decimal else (of.min_raw, of.max_raw) for of in (ours, theirs)]
            self.assertEqual((facts[0], ours.null_count), (facts[1], theirs.null_count), column)

    def test_directories_in_both_directions(self):
        keys = ["../up", "a/b", "50% =", "é", None, "plain"]
        table = pa.table({"n": range(len(keys)), "k": keys})
        hive = pa.dataset.partitioning(pa.schema({"k": pa.string()}), flavor="hive")
        pa.dataset.write_dataset(table, self.folder / "theirs", format="parquet", partitioning=hive)
        self.faro("partition", "--partition-by", "k", "theirs", "-o", "ours/")
        self.assertEqual(pq.read_table(self.folder / "ours", partitioning=hive).sort_by("n"), table)

    def test_a_decimal_that_is_too_wide_spoils_only_its_column(self):
        pq.write_table(pa.table({"n": [1], "wide": pa.array([1], pa.decimal256(50, 0))}), self.source)
        self.assertEqual(self.faro("sql", "select n from 'in.parquet'"), "n\n1\n")
        self.assert_refused("in.parquet, column wide: it is a decimal(50, 0)", "sql", "select * from 'in.parquet'")


unittest.main()

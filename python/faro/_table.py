from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal

from faro import _arguments, _core
from faro._arguments import Path, SchemaLike, choice, quoted, sql_list, whole_number
from faro._errors import UsageError
from faro._rows import Batches, Rows, Schema

if TYPE_CHECKING:
    from faro._context import Context

Keys = str | Iterable[str]
Function = Callable[[Any], Any]


class Table:
    """Rows of named, typed columns. It is a plan, which runs only at an action, and anew at each.

    Every rank must make the same calls in the same order. The strings that the methods take are SQL, and a fault in one
    raises `UsageError` at once.
    """

    def __init__(self, context: Context, core: _core.Table) -> None:
        self.context = context
        self._core = core

    def _then(self, step: Callable[..., _core.Table], *arguments: object) -> Table:
        return Table(self.context, self.context._call(step, *arguments))

    def __repr__(self) -> str:
        return f"faro.Table({', '.join(f'{name}: {kind}' for name, kind in self._core.columns())})"

    @property
    def schema(self) -> Schema:
        """The columns' names and types."""
        return Schema(self._core)

    def explain(self) -> str:
        """Returns the plan, with its shuffles, and what is pushed into each scan."""
        return self._core.explain()

    def where(self, condition: str) -> Table:
        """The rows that meet a condition, such as ``"price > 10"``."""
        return self._then(self._core.where, sql_list([condition]))

    def select(self, *values: Keys, **named: str) -> Table:
        """Other columns, as in ``select("id", "price * 1.25 as gross")`` or ``select("*", gross="price * 1.25")``."""
        return self._then(self._core.select, sql_list(values, named))

    def with_columns(self, **named: str) -> Table:
        """All the columns, and these. One that has the name of a column takes its place."""
        own = [sql_list([], {name: named.pop(name)}) if name in named else quoted(name) for name in self.schema.names]
        return self.select(own, **named)

    def drop(self, *names: str) -> Table:
        """All the columns but these."""
        if unknown := set(names) - set(self.schema):
            raise UsageError(f"there is no column {min(unknown)!r}")
        return self.select(quoted(name) for name in self.schema.names if name not in names)

    def sort(self, *keys: Keys) -> Table:
        """The rows in order, as in ``sort("price desc", "id")``. Nulls come last."""
        return self._then(self._core.sort, sql_list(keys))

    def limit(self, rows: int) -> Table:
        """The first so many rows."""
        return self._then(self._core.limit, whole_number("rows", rows))

    def distinct(self, *keys: Keys) -> Table:
        """Each different row once, or with `keys` the first row that has each of their values. They have no order."""
        return self._then(self._core.distinct, sql_list(keys))

    def group_by(self, *keys: Keys) -> GroupedTable:
        """Groups the rows that are equal in `keys`, for `GroupedTable.agg`."""
        return GroupedTable(self, sql_list(keys))

    def join(
        self, other: Any, on: Keys, how: Literal["inner", "left", "right", "full", "semi", "anti"] = "inner"
    ) -> Table:
        """Joins another table, a frame or a path.

        `on` names columns that both have, or is a condition, in which the two are called ``l`` and ``r``.
        """
        kind = choice(_core.JoinKind, how)
        return self._then(self._core.join, self.context._table_of(other)._core, sql_list([on]), kind)

    def shuffle(self, seed: int | None = None) -> Table:
        """The rows in a random order. A seed gives the same one at any number of ranks."""
        if seed is None:
            seed = self.context._new_seed()
        return self._then(self._core.shuffle, whole_number("seed", seed, most=2**64 - 1))

    def partition_by(self, *keys: Keys, parts: int | None = None) -> Table:
        """Puts the rows that are equal in `keys` in one partition, of `parts` or of one for each rank."""
        count = 0 if parts is None else whole_number("parts", parts, 1, 2**31 - 1)
        return self._then(self._core.partition_by, sql_list(keys), count)

    def cache(self) -> Table:
        """The same rows, which the first action that needs them stores for the later ones."""
        return self._then(self._core.cache)

    def dedup(self, text: str, *, threshold: float = 0.8, ngram: int = 5, keep: str = "first") -> Table:
        """One row of each group of near duplicates, in the table's order.

        Two rows are linked if the Jaccard similarity of the word n-grams of `text` reaches `threshold`. `keep` is
        ``"first"``, ``"longest"``, ``"max:EXPRESSION"`` or ``"min:EXPRESSION"``.
        """
        return self._then(self._core.dedup, text, threshold, ngram, keep)

    def decontaminate(self, text: str, against: Any, against_text: str | None = None, *, ngram: int = 13) -> Table:
        """The rows whose `text` shares no n-gram of words with `against`, which is a table, a frame or a path."""
        references = self.context._table_of(against)._core
        return self._then(self._core.decontaminate, text, references, against_text or text, ngram)

    def map_batches(self, function: Function, schema: SchemaLike | None = None, *, batch_rows: int = 65536) -> Table:
        """What `function` makes of each ``pyarrow.Table`` of up to `batch_rows` rows.

        It runs on faro's threads, and may be given the same rows twice. It returns any table that Arrow can read, a
        dict of columns, or None for no rows. Without `schema`, it is tried on a first batch now, to learn the columns.
        """
        rows = whole_number("batch_rows", batch_rows, 1)
        return self._then(self._core.map_batches, self.context._adapt(function), _arguments.schema(schema), rows)

    def map_groups(self, keys: Keys, function: Function, schema: SchemaLike | None = None) -> Table:
        """As `map_batches`, but each call has all the rows that are equal in `keys`, in the table's order."""
        adapted = self.context._adapt(function)
        return self._then(self._core.map_groups, adapted, _arguments.schema(schema), sql_list([keys]))

    def count(self) -> int:
        """An action that returns the number of rows."""
        return self.context._call(self._core.count)

    def show(self, rows: int = 20) -> None:
        """An action that prints the first rows, on rank 0."""
        text = self.context._call(self._core.preview, whole_number("rows", rows))
        if self.context.rank == 0:
            print(text, end="")

    def write(
        self,
        path: Path,
        format: Literal["csv", "tsv", "jsonl", "parquet"] | None = None,
        *,
        compression: Literal["gzip", "zstd", "snappy", "none"] | None = None,
        overwrite: bool = False,
        partition_by: Keys = (),
        parts: int | None = None,
        part_rows: int | None = None,
        part_size: int | str | None = None,
    ) -> None:
        """An action that writes one file, or a directory of parts. Either appears whole or not at all.

        The output is a directory if `path` ends in ``/`` or is one, or if an option is about parts. A path object drops
        a last ``/``, so one that has no suffix is a directory too. One file is always replaced, and a directory's
        parts only with `overwrite`.
        """
        options = _core.WriteOptions()
        options.overwrite = bool(overwrite)
        options.partition_by = _arguments.listed(partition_by)
        if format is not None:
            options.format = choice(_core.OutputFormat, format)
        if compression is not None:
            options.compression = choice(_core.Compression, compression)
        if parts is not None:
            options.parts = whole_number("parts", parts, 1, 2**31 - 1)
        if part_rows is not None:
            options.part_rows = whole_number("part_rows", part_rows, 1)
        if part_size is not None:
            options.part_bytes = whole_number("part_size", _core.parse_size(str(part_size)), 1)
        name = _arguments.path_bytes(path)
        is_bare = isinstance(path, os.PathLike) and not os.path.splitext(name)[1] and not os.path.exists(name)
        if is_bare or os.path.isdir(name) or options.partition_by or parts or part_rows or part_size:
            name = os.path.join(name, b"")
        self.context._call(self._core.write, name, options)

    def local(self) -> Rows:
        """An action that returns this rank's share of the rows, in its memory.

        The shares are in rank order. After `partition_by`, rows of equal keys are on one rank.
        """
        return Rows(self.context._call(self._core.result, False, True))

    def batches(self, rows: int | None = None) -> Batches:
        """As `local`, but the share goes to scratch, to be read in batches: of exactly `rows`, but for the last."""
        batch_rows = None if rows is None else whole_number("rows", rows, 1)
        return Batches(self.context._call(self._core.result, False, False), batch_rows)

    def _collect(self) -> Rows:
        return Rows(self.context._call(self._core.result, True, True))

    def to_arrow(self) -> Any:
        """An action that gives every rank all the rows, as a ``pyarrow.Table``."""
        return self._collect().to_arrow()

    def to_pandas(self) -> Any:
        """An action that gives every rank all the rows, as a ``pandas.DataFrame``."""
        return self._collect().to_pandas()

    def to_polars(self) -> Any:
        """An action that gives every rank all the rows, as a ``polars.DataFrame``."""
        return self._collect().to_polars()

    def __arrow_c_schema__(self) -> object:
        return self._core.arrow_schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """An action that gives every rank all the rows, through scratch."""
        return self.context._call(self._core.result, True, False).stream()


class GroupedTable:
    """What `Table.group_by` returns."""

    def __init__(self, table: Table, keys: str) -> None:
        self._table = table
        self._keys = keys

    def agg(self, *aggregates: Keys, **named: str) -> Table:
        """The keys, and then aggregates, as in ``agg("count(*) as n", total="sum(price)")``."""
        if not aggregates and not named:
            raise TypeError("agg() needs an aggregate; for the keys alone, use distinct()")
        return self._table._then(self._table._core.aggregate, self._keys, sql_list(aggregates, named))

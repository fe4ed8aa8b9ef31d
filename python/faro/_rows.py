"""What actions return. Reading these needs no other rank."""

import contextlib
from collections.abc import Iterator
from typing import Any

from faro import _core


class Schema(dict[str, str]):
    """Each column's name, and its type as SQL spells it. ``pyarrow.schema`` takes it too."""

    def __init__(self, table: _core.Table) -> None:
        super().__init__(table.columns())
        self._table = table

    @property
    def names(self) -> list[str]:
        """Every column's, even if two have the same."""
        return [name for name, _ in self._table.columns()]

    def __arrow_c_schema__(self) -> object:
        return self._table.arrow_schema()


class Rows:
    """Rows in this process's memory. Any library that reads Arrow's streams takes them, without a copy."""

    def __init__(self, result: _core.Result) -> None:
        self._result = result

    def __len__(self) -> int:
        return self._result.rows

    def __repr__(self) -> str:
        return f"<faro.Rows: {len(self)} rows>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._result.stream()

    def to_arrow(self) -> Any:
        """Returns a ``pyarrow.Table``."""
        import pyarrow

        return pyarrow.table(self)

    def to_pandas(self) -> Any:
        """Returns a ``pandas.DataFrame``. Integers stay integers, also in a sum and among nulls."""
        import pandas
        import pyarrow

        table = self.to_arrow()
        for index, field in enumerate(table.schema):
            if field.type == pyarrow.decimal128(38, 0):
                with contextlib.suppress(pyarrow.ArrowInvalid):
                    table = table.set_column(index, field.name, table[index].cast(pyarrow.int64()))
        frame = table.to_pandas()
        for index, column in enumerate(table.columns):
            if pyarrow.types.is_integer(column.type) and column.null_count:
                kind = pandas.api.types.pandas_dtype(str(column.type).replace("uint", "UInt").replace("int", "Int"))
                frame.isetitem(index, kind.__from_arrow__(column))
            elif pyarrow.types.is_nested(column.type):
                frame.isetitem(index, column.to_pandas(integer_object_nulls=True))
        return frame

    def to_polars(self) -> Any:
        """Returns a ``polars.DataFrame``."""
        import polars

        return polars.DataFrame(self)


class Batches:
    """Rows in this rank's scratch, which are read a batch at a time. Each loop over them starts from the first.

    A loop gives ``pyarrow.RecordBatch`` objects. Other libraries read them as an Arrow stream.
    """

    def __init__(self, result: _core.Result, batch_rows: int | None) -> None:
        self._result = result
        self._batch_rows = batch_rows
        self._own_loop: Iterator[Any] | None = None

    @property
    def rows(self) -> int:
        """How many this rank has."""
        return self._result.rows

    def __repr__(self) -> str:
        return f"<faro.Batches: {self.rows} rows>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._result.stream()

    def __iter__(self) -> Iterator[Any]:
        import pyarrow

        reader = pyarrow.RecordBatchReader.from_stream(self)
        if self._batch_rows is None:
            yield from reader
            return
        parts: list[Any] = []
        room = self._batch_rows
        for batch in reader:
            while len(batch) >= room:
                yield pyarrow.concat_batches([*parts, batch[:room]]) if parts else batch[:room]
                batch, parts, room = batch[room:], [], self._batch_rows
            if len(batch):
                parts.append(batch)
                room -= len(batch)
        if parts:
            yield pyarrow.concat_batches(parts)

    def __next__(self) -> Any:
        self._own_loop = self._own_loop or iter(self)
        return next(self._own_loop)

"""From Python's values to what the compiled module takes."""

import datetime
import decimal
import enum
import numbers
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeVar

from faro._errors import UsageError

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Choice = TypeVar("Choice", bound=enum.Enum)


class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


SchemaLike = ArrowSchema | Mapping[str, str] | str


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def path_bytes(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise UsageError(f"the path {path!r} has a NUL")
    return encoded


def choice(kinds: type[Choice], name: str) -> Choice:
    if name not in kinds.__members__:
        raise UsageError(f"{name!r} is none of {', '.join(kinds.__members__)}")
    return kinds[name]


def whole_number(name: str, value: int, least: int = 0, most: int = 2**63 - 1) -> int:
    if not isinstance(value, numbers.Integral) or not least <= value <= most:
        raise UsageError(f"{name} must be a whole number from {least} to {most}, and not {value!r}")
    return int(value)


def listed(values: str | Iterable[str]) -> list[str]:
    if isinstance(values, Mapping) or not isinstance(values, Iterable):
        raise TypeError(f'give a string, such as "sum(price)" or "price desc", and not {values!r}')
    return [values] if isinstance(values, str) else list(values)


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def sql_list(values: Iterable[str | Iterable[str]], named: Mapping[str, str] | None = None) -> str:
    """A line break ends any comment that a value ends with."""
    parts = [part for value in values for part in listed(value)]
    parts += [f"{value}\nAS {quoted(name)}" for name, value in (named or {}).items()]
    return "\n, ".join(parts)


def parameter(value: object) -> tuple[bytes | None, str]:
    """Returns the value's text and its SQL type. A string has no type, and takes that of what it meets."""
    if value is None or isinstance(value, bytes):
        return value, "" if value is None else "bytes"
    text, kind = _spelling(value)
    return text.encode(errors="surrogateescape"), kind


def _spelling(value: object) -> tuple[str, str]:
    if isinstance(value, str):
        return value, ""
    if isinstance(value, bool):
        return str(value), "boolean"
    if isinstance(value, numbers.Integral):
        return str(int(value)), "bigint" if -(2**63) <= int(value) < 2**63 else "hugeint"
    if isinstance(value, decimal.Decimal) and value.is_finite():
        text = format(value, "f")
        return text, f"decimal({sum(map(str.isdigit, text))}, {len(text.partition('.')[2])})"
    if isinstance(value, numbers.Real):
        return repr(float(value)), "double"
    if isinstance(value, datetime.datetime):
        digits = 9 if getattr(value, "nanosecond", 0) else 6
        if value.utcoffset() is None:
            return value.isoformat(), f"timestamp({digits})"
        return value.astimezone(datetime.timezone.utc).isoformat(), f"timestamptz({digits})"
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat(), "date" if isinstance(value, datetime.date) else "time"
    if isinstance(value, datetime.timedelta):
        return f"{value.days} days {value.seconds} seconds {value.microseconds} microseconds", "interval"
    raise TypeError(f"a parameter cannot be {type(value).__name__}: give several values as a table")


def schema(given: SchemaLike | None) -> object:
    """Returns None, a capsule, or pairs of names and SQL types."""
    if given is None or hasattr(given, "__arrow_c_schema__"):
        return None if given is None else given.__arrow_c_schema__()
    if isinstance(given, str):
        columns = [part.strip().partition(" ") for part in re.split(r",(?![^()]*\))", given)]
        return [(name.removesuffix(":"), kind) for name, _, kind in columns]
    if isinstance(given, Mapping) and all(isinstance(kind, str) for kind in given.values()):
        return list(given.items())
    import pyarrow

    return pyarrow.schema(given).__arrow_c_schema__()


def arrow_stream(data: Any) -> object:
    """Returns the capsule of a stream of `data`."""
    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
        import pyarrow

        # An index without any name only numbers the rows.
        data = pyarrow.Table.from_pandas(data, preserve_index=any(name is not None for name in data.index.names))
    elif isinstance(data, Mapping):
        import pyarrow

        for name, values in data.items():
            if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
                raise TypeError(f"the column {name!r} must be a list or an array, and not {type(values).__name__}")
        data = pyarrow.table(data)
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"{type(data).__name__} is no table: give one of pyarrow, pandas, Polars or DuckDB, or a dict")
    return data.__arrow_c_stream__()

"""Sort, group, join and shuffle tables that are larger than memory, alone or under ``mpirun``.

>>> import faro
>>> faro.sql("select city, sum(price) from t group by 1", t="sales/").write("totals.parquet")

docs/python.md is the guide.
"""

from faro._context import Context, from_local, read, report, sql
from faro._core import VERSION as __version__
from faro._errors import (
    CallbackError,
    CancelledError,
    DataError,
    Error,
    InternalError,
    IoError,
    OutOfMemoryError,
    UsageError,
)
from faro._report import Report
from faro._rows import Batches, Rows, Schema
from faro._table import GroupedTable, Table

__all__ = [
    "Batches",
    "CallbackError",
    "CancelledError",
    "Context",
    "DataError",
    "Error",
    "GroupedTable",
    "InternalError",
    "IoError",
    "OutOfMemoryError",
    "Report",
    "Rows",
    "Schema",
    "Table",
    "UsageError",
    "__version__",
    "from_local",
    "read",
    "report",
    "sql",
]

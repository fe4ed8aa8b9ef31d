from __future__ import annotations

import atexit
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import TracebackType
from typing import Any, Literal, TypedDict, TypeVar

from faro import _arguments, _core, _ranks
from faro._arguments import Path, arrow_stream, is_path, path_bytes
from faro._errors import CallbackError, CancelledError, UsageError
from faro._progress import ProgressBar
from faro._report import Report
from faro._table import Function, Table

if sys.version_info >= (3, 11):
    from typing import Unpack

Result = TypeVar("Result")
_POLL_SECONDS = 0.1


class ReadOptions(TypedDict, total=False):
    format: Literal["csv", "tsv", "jsonl"]
    separator: str
    header: bool
    escape: str
    comments: str | Iterable[str]
    skip_lines: int
    nulls: str | Iterable[str]
    decimal_comma: bool
    skip_bad: bool
    types: Mapping[str, str]


class _Stream:
    """Offers a capsule to pyarrow."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def _setting_text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _describe(error: BaseException) -> str:
    return "".join(traceback.format_exception(error)).rstrip().encode(errors="backslashreplace").decode()


class Context:
    """A set of ranks that run jobs together. Making one is collective, and so is closing it.

    `comm` is an mpi4py communicator. Without one, it has all the ranks that a launcher started, or else this process
    alone. `memory` caps what faro itself allocates in each rank. `progress` turns the bar on or off; by default a
    terminal and a notebook have it. `settings` has any other that ``faro settings`` lists.
    """

    def __init__(
        self,
        comm: Any = None,
        *,
        memory: int | str | None = None,
        threads: int | None = None,
        scratch: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
        progress: bool | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        directories = [scratch] if isinstance(scratch, str | os.PathLike) else scratch
        given = [("memory", memory), ("threads", threads), *(settings or {}).items()]
        given += [("scratch", os.path.abspath(path)) for path in directories]
        assignments = [(name, _setting_text(value)) for name, value in given if value is not None]
        self._progress = ProgressBar(progress)
        self._core = _core.start(assignments, _ranks.connect(comm), self._progress.show)
        # Held by the thread whose call is running.
        self._turn = threading.Lock()
        # What the functions of the running job have raised on this rank.
        self._raised: list[BaseException] = []
        self._is_closed = False
        _process.add(self)

    @property
    def rank(self) -> int:
        """This process's number, from 0."""
        return self._core.rank

    @property
    def size(self) -> int:
        """The number of ranks."""
        return self._core.size

    def __repr__(self) -> str:
        return f"<faro.Context: rank {self.rank} of {self.size}{', closed' if self._is_closed else ''}>"

    def __enter__(self) -> Context:
        _process.entered.append((threading.current_thread(), self))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._close(error)

    def close(self) -> None:
        """Removes scratch. Its tables cannot run any more, but what their actions have returned stays whole."""
        self._close(None)

    def _close(self, error: BaseException | None) -> None:
        has_failed = error is not None and not (isinstance(error, SystemExit) and not error.code)
        failure = f"rank {self.rank} has left the Context:\n{_describe(error)}" if error and has_failed else None
        _process.has_lost_ranks |= not self._core.close(failure)
        self._is_closed = True
        _process.open[:] = [other for other in _process.open if other is not self]
        _process.entered[:] = [entry for entry in _process.entered if entry[1] is not self]

    def cancel(self) -> None:
        """From any thread of any one rank: makes the running action, if there is one, fail on all ranks."""
        self._core.cancel()

    def read(self, paths: Path | Iterable[Path], **options: Unpack[ReadOptions]) -> Table:
        """Files, directories or globs as one table. It looks at them now, to find their columns.

        Parquet is known by its content, and CSV, TSV and JSONL by their names, or else by `format`. The other options
        are for text, and are as ``faro sql`` has them.
        """
        chosen = _core.ReadOptions()
        given: dict[str, Any] = dict(options)
        if given.get("format") == "parquet":
            del given["format"]
        conversions: dict[str, Callable[[Any], object]] = {
            "format": lambda name: _arguments.choice(_core.InputFormat, name),
            "comments": _arguments.listed,
            "nulls": _arguments.listed,
            "types": lambda types: list(types.items()),
        }
        for name, value in given.items():
            if name not in ReadOptions.__annotations__:
                raise TypeError(f"read() has no option {name!r}; it has {', '.join(ReadOptions.__annotations__)}")
            try:
                setattr(chosen, name, conversions[name](value) if name in conversions else value)
            except TypeError:
                raise UsageError(f"{name} cannot be {value!r}") from None
        names = [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)
        if not names:
            raise UsageError("read() was given no paths")
        return Table(self, self._call(self._core.read, [path_bytes(name) for name in names], chosen))

    def sql(self, query: str, /, params: Sequence[object] = (), **tables: Any) -> Table:
        """The result of a query, or of a script's last. A ``COPY`` in it runs now.

        `params` are the values of ``$1``, ``$2`` and so on. Each keyword names a table: a path, a `Table`, or a frame
        that is the same on every rank.
        """
        if isinstance(params, str | bytes | Mapping):
            raise TypeError("params must be a list, with a value for each of $1, $2 and so on")
        named = {name: path_bytes(it) if is_path(it) else self._table_of(it)._core for name, it in tables.items()}
        return Table(self, self._call(self._core.sql, query, named, [_arguments.parameter(it) for it in params]))

    def from_local(self, data: Any) -> Table:
        """Every rank's own rows, in rank order. A rank that has none may give None.

        `data` is a table of pyarrow, pandas, Polars or DuckDB, anything else that has ``__arrow_c_stream__``, or a dict
        of columns. faro keeps it without a copy, so it must not be changed in place while the table is in use.
        """
        return Table(self, self._call(self._core.from_arrow, None if data is None else arrow_stream(data), True))

    def metrics(self) -> dict[str, int]:
        """Counters, summed over all ranks, as of the last action that succeeded."""
        return self._core.metrics()

    def report(self, path: str | os.PathLike[str] | None = None) -> Report:
        """Returns the page about what has run so far. With `path`, rank 0 also writes it there."""
        page = Report(self._call(self._core.report))
        if path is not None:
            page.save(path)
        return page

    def _table_of(self, data: Any) -> Table:
        if isinstance(data, Table):
            return data
        if is_path(data) or (isinstance(data, list | tuple) and all(map(is_path, data))):
            return self.read(data)
        return Table(self, self._call(self._core.from_arrow, arrow_stream(data), False))

    def _new_seed(self) -> int:
        return self._call(self._core.new_seed)

    def _call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Every call that may run a job goes through here."""
        if self._is_closed:
            raise UsageError("the Context has been closed")
        self._core.require_usable()
        # The job that has the turn may be waiting for this thread, so its cancellation ends the wait.
        while not self._turn.acquire(timeout=_POLL_SECONDS):
            if self._core.is_interrupted:
                raise CancelledError("the job that this call was waiting for has been cancelled")
        try:
            self._progress.start()
            return function(*arguments)
        except CallbackError:
            if not self._raised:
                raise
            own = self._raised[0]
        finally:
            self._raised.clear()
            self._turn.release()
            self._progress.clear()
        raise own

    def _adapt(self, function: Function) -> Callable[[object], object]:
        """Returns what the compiled module calls in place of `function`, which gives an exception as its text."""
        import pyarrow

        if not callable(function):
            raise TypeError(f"{type(function).__name__} is not a function")

        def adapted(capsule: object) -> object:
            try:
                result = function(pyarrow.RecordBatchReader.from_stream(_Stream(capsule)).read_all())
                return arrow_stream({} if result is None else result)
            except BaseException as error:
                # That is how a job that has failed elsewhere ends the function.
                if not isinstance(error, KeyboardInterrupt):
                    self._raised.append(error)
                return f"a function raised an exception:\n{_describe(error)}\n"

        return adapted


class _Process:
    """The contexts of this process. The child of a fork starts with none."""

    def __init__(self) -> None:
        self.open: list[Context] = []
        # Those whose `with` is running, with the innermost last.
        self.entered: list[tuple[threading.Thread, Context]] = []
        self.default: Context | None = None
        self.lock = threading.Lock()
        # Whether some rank has not closed a context with this one, so that finalising MPI would wait for ever.
        self.has_lost_ranks = False

    def add(self, context: Context) -> None:
        self.open.append(context)
        # The children of multiprocessing leave without atexit.
        if (workers := sys.modules.get("multiprocessing.util")) and workers.process.parent_process():
            workers.Finalize(None, self.leave, exitpriority=0)

    def current(self) -> Context:
        with self.lock:
            for thread in threading.current_thread(), threading.main_thread():
                if own := [context for owner, context in self.entered if owner is thread]:
                    return own[-1]
            if self.default is None or self.default._is_closed:
                self.default = Context()
            return self.default

    def leave(self) -> None:
        error = getattr(sys, "last_value", None)
        while self.open:
            # A daemon thread may be running a job. It starts no other.
            self.open[-1]._is_closed = True
            while self.open[-1]._turn.locked():
                self.open[-1].cancel()
                time.sleep(_POLL_SECONDS)
            self.open[-1]._close(error if self.open[-1].size > 1 else None)
        # After an exception the other ranks may be waiting for this one, and the launcher must end them.
        if not self.has_lost_ranks and error is None:
            _ranks.finalize()


def _forget_contexts() -> None:
    global _process
    _process = _Process()


_process = _Process()
os.register_at_fork(after_in_child=_forget_contexts)
atexit.register(lambda: _process.leave())


def read(paths: Path | Iterable[Path], **options: Unpack[ReadOptions]) -> Table:
    """`Context.read`, in the context of the innermost ``with``, or else in one that has the default settings."""
    return _process.current().read(paths, **options)


def sql(query: str, /, params: Sequence[object] = (), **tables: Any) -> Table:
    """`Context.sql`, in the context of the tables that it is given, or else in that of `read`."""
    given = [table.context for table in tables.values() if isinstance(table, Table)]
    return (given[0] if given else _process.current()).sql(query, params, **tables)


def from_local(data: Any) -> Table:
    """`Context.from_local`, in the context of `read`."""
    return _process.current().from_local(data)


def report(path: str | os.PathLike[str] | None = None) -> Report:
    """`Context.report`, of the context of `read`."""
    return _process.current().report(path)

"""One class for each kind of error. An action raises the same one on every rank."""


class Error(Exception):
    """Every failure that faro reports."""

    def __init_subclass__(cls) -> None:
        cls.__module__ = "faro"


class UsageError(Error, ValueError):
    """An argument, a query, a setting, or the order of the calls is wrong."""


class DataError(Error, ValueError):
    """An input has something that cannot be read, or a value cannot be computed."""


class IoError(Error, OSError):
    """A file, a disk or the network has failed."""


class OutOfMemoryError(Error, MemoryError):
    """The cap, or the host's memory, is too small."""


class CancelledError(Error):
    """The job was told to stop."""


class CallbackError(Error):
    """The program's own code has failed on another rank, or has returned what faro cannot use."""


class InternalError(Error):
    """faro has a bug."""


# In the order of faro::ErrorKind.
BY_KIND = (UsageError, DataError, IoError, OutOfMemoryError, CancelledError, CallbackError, InternalError)

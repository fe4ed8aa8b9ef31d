"""How a Context finds its ranks. This alone imports the module that needs MPI."""

import importlib
import os
import sys
from types import ModuleType
from typing import Any

from faro import _core
from faro._errors import UsageError

_REBUILD = "build faro again in this environment, with pip install --no-build-isolation --no-cache-dir"
_first_process = os.getpid()


def _load_mpi() -> ModuleType:
    try:
        mpi = importlib.import_module("faro._mpi")
    except ImportError as error:
        raise UsageError(f"the MPI library that faro was built with cannot be loaded ({error}): {_REBUILD}") from error
    # One MPI's handles crash another, and the loader may have given faro either library.
    if theirs := sys.modules.get("mpi4py.MPI"):
        own, other = (
            text.splitlines()[0].rstrip("\0") for text in (mpi.library_version(), theirs.Get_library_version())
        )
        if mpi.IS_OPEN_MPI != (theirs.get_vendor()[0] == "Open MPI") or own != other:
            built = own if own != other else "Open MPI" if mpi.IS_OPEN_MPI else "another MPI"
            raise UsageError(f"faro was built for {built}, and mpi4py uses {other}: {_REBUILD}")
    return mpi


def connect(comm: Any) -> object:
    """Returns a transport, or None for a job of one rank."""
    if comm is None:
        # The child of a fork is no rank of the launcher's.
        return _load_mpi().join_world() if os.getpid() == _first_process and _core.has_peers() else None
    theirs = sys.modules.get("mpi4py.MPI")
    if theirs is None or not isinstance(comm, theirs.Comm):
        raise TypeError(f"comm must be an mpi4py communicator or None, and not {type(comm).__name__}")
    if theirs.Is_finalized() or not theirs.Is_initialized():
        raise UsageError("MPI is not running")
    if comm == theirs.COMM_NULL or comm.Is_inter():
        raise UsageError("a Context needs an intracommunicator that this rank belongs to")
    return _load_mpi().join_communicator(comm.py2f()) if comm.Get_size() > 1 else None


def finalize() -> None:
    """Ends MPI, if faro started it."""
    if (mpi := sys.modules.get("faro._mpi")) and os.getpid() == _first_process:
        mpi.finalize()

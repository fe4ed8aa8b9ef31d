import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import faro

RANKS = Path(__file__).parents[1] / "support/bin/ranks"


@pytest.fixture(autouse=True)
def in_own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))


@pytest.fixture
def context():
    with faro.Context(memory="128M", threads=2) as made:
        yield made


@pytest.fixture
def command_for():
    """Writes a script, and returns the command that runs it."""

    def command(text, ranks=0):
        Path("job.py").write_text("import faro, pyarrow as pa\n" + textwrap.dedent(text))
        # mpi4py has an MPI of its own.
        own = [f"FARO_MPIEXEC={Path(sys.executable).with_name('mpirun')}"] if "mpi4py" in text else []
        return ["env", *own, RANKS, str(ranks), sys.executable, "-B", "job.py"]

    return command


@pytest.fixture
def run(command_for):
    """Runs a script, which must succeed unless it `fails`, and must leave no scratch."""

    def run_script(text, ranks=0, fails=False):
        done = subprocess.run(command_for(text, ranks), capture_output=True, text=True, timeout=120)
        assert (done.returncode != 0) == fails, done.stderr
        assert not [name for name in os.listdir("scratch") if name.startswith("faro")]
        return done

    return run_script

"""A line of progress on standard error, which a terminal and a notebook both redraw at a carriage return."""

import shutil
import sys
import time

_QUIET_SECONDS = 1
_BAR_WIDTH = 20


class ProgressBar:
    """Shows the running stage of one call at a time, once that has taken a while."""

    def __init__(self, is_wanted: bool | None) -> None:
        self._is_wanted = is_wanted
        self._start = time.monotonic()
        self._width = 0

    def start(self) -> None:
        self._start = time.monotonic()

    def show(self, stage: str, finished: int, total: int) -> None:
        seconds = time.monotonic() - self._start
        if seconds < _QUIET_SECONDS or not self._is_shown():
            return
        bar = "#" * (_BAR_WIDTH * finished // max(total, 1))
        name = "".join(letter if letter.isprintable() else "?" for letter in stage)
        tasks = f"{finished}/{total} tasks, " if total else ""
        line = f"[{bar:.<{_BAR_WIDTH}}] {tasks}{seconds:.0f} s: {name or 'first tasks'}"
        line = line[: shutil.get_terminal_size().columns - 1]
        print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
        self._width = len(line)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0

    def _is_shown(self) -> bool:
        if self._is_wanted is None:
            return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        return self._is_wanted

"""Keeps a shutdown going, so that a test can signal it again."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def holding_up_shutdown(coverage: Path) -> Iterator[None]:
    """Shutdown waits ten seconds for this file's lock, and then says that it cannot lock it."""
    with coverage.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def outlast_echo_window() -> None:
    """The window is a length of time, and nothing marks its end."""
    time.sleep(0.3)

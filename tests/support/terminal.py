"""Runs a program on a real pseudo-terminal, and reads its screen through an emulator (pyte)."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import pyte
from harness import TIMEOUT_S, Argument, Environment, encode, environment

ROWS = 200
CTRL_C, CTRL_D, UP, LEFT = "\x03", "\x04", "\x1b[A", "\x1b[D"


def take_terminal() -> None:
    """Make it the child's controlling terminal, so that Ctrl-C becomes SIGINT."""
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Terminal:
    """Leaving its `with` block ends the program."""

    def __init__(
        self,
        command: Sequence[Argument],
        *,
        cwd: Path | None = None,
        env: Environment | None = None,
        columns: int = 80,
    ) -> None:
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, columns, 0, 0))
        self.output = b""
        self._screen = pyte.Screen(columns, ROWS)
        self._stream = pyte.ByteStream(self._screen)
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=cwd,
            env=environment({"TERM": "xterm", "NO_COLOR": "", **(env or {})}),
            start_new_session=True,
            preexec_fn=take_terminal,
        )
        os.close(slave)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *exception: object) -> None:
        with self.process:
            self.process.kill()
        os.close(self._master)

    @property
    def row(self) -> int:
        return int(self._screen.cursor.y)

    @property
    def lines(self) -> list[str]:
        """The screen, down to the cursor's line."""
        columns = range(self._screen.columns)
        rows = [self._screen.buffer[y] for y in range(self.row + 1)]
        return ["".join(row[x].data for x in columns).rstrip() for row in rows]

    @property
    def is_raw(self) -> bool:
        return not termios.tcgetattr(self._master)[3] & termios.ICANON

    def leave_raw_mode(self) -> None:
        modes = termios.tcgetattr(self._master)
        modes[3] |= termios.ICANON
        termios.tcsetattr(self._master, termios.TCSANOW, modes)

    def type(self, keys: str) -> None:
        os.write(self._master, encode(keys))

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            is_open = self._read()
            assert is_open and time.monotonic() < deadline, "\n".join(self.lines)

    def wait_for_line(self, text: str) -> None:
        """Wait until the cursor's line reads `text`."""
        self.wait_until(lambda: self.lines[-1] == text)

    def finish(self) -> int:
        deadline = time.monotonic() + TIMEOUT_S
        while self._read():
            assert time.monotonic() < deadline, "\n".join(self.lines)
        return self.process.wait(TIMEOUT_S)

    def _read(self) -> bool:
        """Return False at the end. The wait is short, as a change of modes gives no event."""
        if not select.select([self._master], [], [], 0.02)[0]:
            return True
        try:
            chunk = os.read(self._master, 65536)
        except OSError:  # How Linux says that the other side is closed.
            return False
        self.output += chunk
        self._stream.feed(chunk)
        return True

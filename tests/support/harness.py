"""What the product and interop tests share: finding the build, and running what it made.

    def test_prints(tmp_path: Path) -> None:
        assert run(write_script(tmp_path, "System.print(6 * 7)")).stdout == "42\\n"

    def test_dies_of_sigterm(tmp_path: Path) -> None:
        with start(write_script(tmp_path, SERVER)) as process:
            process.wait_for_line("ready")
            process.send_signal(signal.SIGTERM)
            assert process.finish().returncode == -signal.SIGTERM

Timeouts are generous, and only there to turn a hang into a failure.
"""

import os
import re
import selectors
import subprocess
import textwrap
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("NESTBOX_BUILD", "build")
# A build for another machine names a script that runs it in an emulator.
NESTBOX = BUILD / os.environ.get("NESTBOX_PROGRAM", "nestbox")
TIMEOUT_S = 120.0
ONE_CPU = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
# `make suite GC=...` runs everything under one collector. Otherwise each program takes its default.
CHOSEN_GC = os.environ.get("NESTBOX_TEST_GC", "")
IS_CONCURRENT = CHOSEN_GC == "concurrent"
# Likewise `make suite JIT_MODE=always`.
CHOSEN_JIT = os.environ.get("NESTBOX_TEST_JIT", "")

Argument = str | int | Path
Environment = Mapping[str, str]
Result = subprocess.CompletedProcess[str]
Stream = Literal["stdout", "stderr"]


def decode(data: bytes | bytearray) -> str:
    """Keep line endings and bytes that are not UTF-8 as they are, since tests check them."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")


def environment(extra: Environment | None = None) -> dict[str, str]:
    """Our environment and `extra`, without the options that a developer may have set."""
    inherited = {name: value for name, value in os.environ.items() if name != "NESTBOX_OPTIONS"}
    variables = {**inherited, **(extra or {})}
    for name, choice in (("gc", CHOSEN_GC), ("jit", CHOSEN_JIT)):
        if choice:
            others = variables.get("NESTBOX_OPTIONS", "")
            variables["NESTBOX_OPTIONS"] = f"--{name}={choice} {others}"
    return variables


def write_script(folder: Path, source: str, name: str = "main.wren") -> Path:
    """Write `source`, less its common indent and a leading newline, and return its path."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(textwrap.dedent(source).removeprefix("\n")))
    return path


def run_command(
    command: Sequence[Argument],
    *,
    stdin: str | bytes = "",
    cwd: Path | None = None,
    env: Environment | None = None,
    status: int | None = 0,
    timeout: float = TIMEOUT_S,
) -> Result:
    """Run any program to its end. Fail unless it exits with `status`; None accepts any."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        input=encode(stdin),
        capture_output=True,
        cwd=cwd,
        env=environment(env),
        timeout=timeout,
    )
    result = Result(words, done.returncode, decode(done.stdout), decode(done.stderr))
    if status is not None and result.returncode != status:
        raise AssertionError(
            f"{' '.join(words)}: exit status {result.returncode}, not {status}\n"
            f"stdout: {result.stdout[-2000:]}\nstderr: {result.stderr[-4000:]}"
        )
    return result


def run(
    *arguments: Argument,
    stdin: str | bytes = "",
    cwd: Path | None = None,
    env: Environment | None = None,
    status: int | None = 0,
    timeout: float = TIMEOUT_S,
) -> Result:
    """Run nestbox to its end. Fail unless it exits with `status`; None accepts any."""
    return run_command(
        [NESTBOX, *arguments], stdin=stdin, cwd=cwd, env=env, status=status, timeout=timeout
    )


class Process:
    """A running program with all three streams piped. Leaving its `with` block ends it."""

    def __init__(
        self,
        command: Sequence[Argument],
        *,
        cwd: Path | None = None,
        env: Environment | None = None,
    ) -> None:
        pipe = subprocess.PIPE
        self._words = [str(word) for word in command]
        self.start_time = time.time()
        self._popen = subprocess.Popen(
            self._words, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=environment(env)
        )
        assert self._popen.stdin and self._popen.stdout and self._popen.stderr
        self.pid = self._popen.pid
        self._stdin = self._popen.stdin
        self._output = {"stdout": bytearray(), "stderr": bytearray()}
        self._searched = {"stdout": 0, "stderr": 0}
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._popen.stdout, selectors.EVENT_READ, "stdout")
        self._selector.register(self._popen.stderr, selectors.EVENT_READ, "stderr")

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *exception: object) -> None:
        self._selector.close()
        with self._popen:
            self._popen.kill()

    def send(self, text: str | bytes) -> None:
        self._stdin.write(encode(text))
        self._stdin.flush()

    def close_stdin(self) -> None:
        self._stdin.close()

    def send_signal(self, number: int) -> None:
        self._popen.send_signal(number)

    def is_running(self) -> bool:
        return self._popen.poll() is None

    def wait_for_line(
        self, pattern: str = "", *, stream: Stream = "stdout", timeout: float = TIMEOUT_S
    ) -> str:
        """Return the next line in which the regular expression `pattern` is found.

        A script's output to a pipe is buffered, so it may have to call `Stdout.flush()`.
        """
        deadline = time.monotonic() + timeout
        data = self._output[stream]
        while True:
            while (end := data.find(b"\n", self._searched[stream])) >= 0:
                line = decode(data[self._searched[stream] : end])
                self._searched[stream] = end + 1
                if re.search(pattern, line):
                    return line
            if not self._read_more(deadline):
                raise self._failure(f"ended with no line like {pattern!r} on {stream}")

    def finish(self, timeout: float = TIMEOUT_S) -> Result:
        """Close stdin, wait for the end, and return all that was written since the start."""
        deadline = time.monotonic() + timeout
        self.close_stdin()
        while self._read_more(deadline):
            pass
        status = self._popen.wait(timeout)
        return Result(self._words, status, self._text("stdout"), self._text("stderr"))

    def _read_more(self, deadline: float) -> bool:
        """Read both streams, so that neither pipe fills. Return False once both have ended."""
        if not self._selector.get_map():
            return False
        remaining = deadline - time.monotonic()
        ready = self._selector.select(remaining) if remaining > 0 else []
        if not ready:
            raise self._failure("timed out")
        for key, _ in ready:
            if chunk := os.read(key.fd, 65536):
                self._output[key.data] += chunk
            else:
                self._selector.unregister(key.fileobj)
        return True

    def _text(self, stream: Stream) -> str:
        return decode(self._output[stream])

    def _failure(self, what: str) -> AssertionError:
        return AssertionError(
            f"{' '.join(self._words)}: {what}\n"
            f"stdout: {self._text('stdout')[-2000:]}\nstderr: {self._text('stderr')[-4000:]}"
        )


def start(*arguments: Argument, cwd: Path | None = None, env: Environment | None = None) -> Process:
    """Start nestbox, for use in a `with` statement."""
    return Process([NESTBOX, *arguments], cwd=cwd, env=env)


def advised_for_huge_pages_mb(process_id: int) -> float:
    """Counts the process's writable memory for which it has asked for huge pages."""
    mappings = Path(f"/proc/{process_id}/smaps").read_text()
    found = re.findall(r"^Size: +(\d+) kB.*?^VmFlags:(.*?)$", mappings, re.M | re.S)
    return sum(int(size) for size, flags in found if {"hg", "wr"} <= {*flags.split()}) / 1024

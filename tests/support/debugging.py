"""Two ways to drive the debugger: a script of commands, and a client of the attach socket."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from harness import Process, run, write_script
from live_control import connect, request

PROMPT = "(debug) "


def tidy(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines()]


def line_of(reply: list[str]) -> int:
    """The line that a stop shows."""
    found = re.match(r"-> (\d+) \|", reply[-1])
    assert found, reply
    return int(found[1])


@dataclass
class Transcript:
    replies: list[list[str]]  # One for each command.
    stdout: str

    def to(self, first: int) -> list[int]:
        """The lines at which the commands from that one on stopped."""
        return [line_of(reply) for reply in self.replies[first:] if reply[-1].startswith("->")]

    @property
    def answers(self) -> list[str]:
        return [reply[0] for reply in self.replies]


def debug(folder: Path, source: str, commands: str, *flags: str, status: int = 0) -> Transcript:
    """Runs `source` under --debug. `commands` are parted by newlines or by "; "."""
    lines = textwrap.dedent(commands).strip().replace("; ", "\n") + "\n"
    result = run("--debug", *flags, write_script(folder, source), stdin=lines, status=status)
    replies = [tidy(part)[1:] for part in result.stderr.split(PROMPT)[1:]]
    return Transcript(replies[: lines.count("\n")], result.stdout)


class Client:
    """Speaks as `nestbox ctl PID debug` does. The VM must have opened its socket."""

    def __init__(self, vm: Process) -> None:
        self.socket = connect(vm)
        self.socket.sendall(request("debug -terminal"))
        status, *self.greeting = self.reply()
        assert status == "0", self.greeting

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.socket.close()

    def reply(self) -> list[str]:
        """What comes up to the next prompt, or the end."""
        data = b""
        while not data.endswith(b"\0") and (chunk := self.socket.recv(65536)):
            data += chunk
        return tidy(data.removesuffix(b"\0").decode())

    def send(self, command: str) -> None:
        self.socket.sendall(command.encode() + b"\n")

    def ask(self, command: str) -> list[str]:
        self.send(command)
        return self.reply()

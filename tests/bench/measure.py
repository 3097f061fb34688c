"""Taking measurements: paired, interleaved runs, each with its output checked."""

import re
import shlex
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

LIMIT_S = 600


class BenchError(Exception):
    """Something to tell the user, after which no figure could be trusted."""


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    expected: Sequence[str] | None = None  # Lines. None: whatever the first command printed.

    def __str__(self) -> str:
        return shlex.join(map(str, self.words))


@dataclass
class Series:
    """One command's runs. Entry i of every series of a comparison is from the same round."""

    seconds: list[float] = field(default_factory=list)
    peak_bytes: list[int] = field(default_factory=list)

    @property
    def median_s(self) -> float:
        return statistics.median(self.seconds)

    @property
    def median_peak_bytes(self) -> float:
        return statistics.median(self.peak_bytes)


def expected_output(script: Path) -> list[str]:
    """The lines that a script promises in its `// expect:` comments."""
    return re.findall(r"// expect: ?(.*)", script.read_text(encoding="utf-8"))


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text[-70:]}", end="", file=sys.stderr, flush=True)


class Stopwatch:
    """Runs commands under stopwatch.c."""

    def __init__(self, program: Path, scratch: Path, use_cpu_time: bool) -> None:
        if not program.exists():
            raise BenchError(f"there is no {program}; `make bench` builds it")
        self._program = program
        self._report = scratch / "stopwatch.txt"
        self.use_cpu_time = use_cpu_time

    def interleave(self, commands: Sequence[Command], rounds: int) -> list[Series]:
        """Run each command once a round, so that a slow spell of the machine falls on them all.

        The order turns from round to round, so that none always follows the same other.
        """
        results = [Series() for _ in commands]
        first_output: list[str] | None = None
        for round_number in range(rounds):
            for turn in range(len(commands)):
                index = (round_number + turn) % len(commands)
                command = commands[index]
                show_progress(f"{command} ({round_number + 1}/{rounds})")
                output = self._run(command, results[index])
                if first_output is None:
                    first_output = output
                expected = first_output if command.expected is None else list(command.expected)
                if output != expected:
                    raise BenchError(f"{command} printed {output[:20]}, not {expected[:20]}")
        show_progress("")
        return results

    def _run(self, command: Command, series: Series) -> list[str]:
        """Add one run to `series`, and return its output without the script's own timings."""
        done = subprocess.run(
            [self._program, self._report, str(LIMIT_S), *command.words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="backslashreplace",
        )
        if done.returncode != 0:
            raise BenchError(f"{command} ended with status {done.returncode}\n{done.stderr}")
        wall_s, cpu_s, peak_bytes = self._report.read_text().split()
        series.seconds.append(float(cpu_s if self.use_cpu_time else wall_s))
        series.peak_bytes.append(int(peak_bytes))
        return [line for line in done.stdout.splitlines() if not line.startswith("elapsed:")]

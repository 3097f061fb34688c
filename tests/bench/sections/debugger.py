"""What a debugger costs while its breakpoints are in cold code. The target is 1.05 times."""

import re
from pathlib import Path

from ..context import PROGRAMS, Bench
from ..figures import Ratio, Table, geometric_mean, milliseconds
from ..measure import Command, expected_output

TITLE = "Overhead of the debugger"
ORDER = 53

MODES = {"Compiled": "--jit=on", "Interpreted": "--jit=off"}


def cold_lines(bench: Bench, script: Path) -> list[int]:
    """Those that never run, and the last that does."""
    file = bench.scratch / "cold.info"
    bench.stopwatch.interleave([bench.nestbox.command(script, None, f"--coverage={file}")], 1)
    lines = re.findall(r"^DA:(\d+),(\d+)", file.read_text(), re.MULTILINE)
    file.unlink()
    return [int(line) for line, hits in lines if hits == "0"] + [int(lines[-1][0])]


def with_input(command: Command, file: Path) -> Command:
    return Command(["sh", "-c", 'exec "$@" <"$0"', file, *command.words], command.expected)


def run(bench: Bench) -> Table:
    table = Table(
        ["Program", "Breakpoints", *(name for mode in MODES for name in (mode, "`--debug`"))],
        "The time with `--debug`, setting the breakpoints included, divided by the time without.",
    )
    commands = bench.scratch / "commands.txt"
    ratios: dict[str, list[Ratio]] = {mode: [] for mode in MODES}
    for script in bench.scripts(PROGRAMS):
        expected = expected_output(script)
        lines = cold_lines(bench, script)
        # A stop would find the commands at their end, and quit before the expected output.
        commands.write_text("".join(f"break {line} if false\n" for line in lines) + "continue\n")
        row = [script.stem, str(len(lines))]
        for mode, flag in MODES.items():
            plain, debugged = bench.compare(
                [
                    with_input(bench.nestbox.command(script, expected, *flags), commands)
                    for flags in ([flag], [flag, "--debug"])
                ]
            )
            ratios[mode].append(Ratio.of(debugged, plain))
            row += [milliseconds(plain), str(ratios[mode][-1])]
        table.rows.append(row)
    if len(table.rows) > 1:
        means = (cell for column in ratios.values() for cell in ("", geometric_mean(column)))
        table.rows.append(["**Geometric mean**", "", *means])
    return table

"""What --coverage costs, writing its file included. The target is 1.1 times."""

from ..context import PROGRAMS, Bench
from ..figures import Ratio, Table, geometric_mean, milliseconds
from ..measure import BenchError, expected_output

TITLE = "Overhead of coverage"
ORDER = 52

MODES = {"Compiled": "--jit=on", "Interpreted": "--jit=off"}


def run(bench: Bench) -> Table:
    table = Table(
        ["Program", *(heading for mode in MODES for heading in (mode, "`--coverage`"))],
        "The time with `--coverage=FILE.info` divided by the time without.",
    )
    file = bench.scratch / "coverage.info"
    ratios: dict[str, list[Ratio]] = {mode: [] for mode in MODES}
    for script in bench.scripts(PROGRAMS):
        expected = expected_output(script)
        row = [script.stem]
        for mode, flag in MODES.items():
            plain, covered = bench.compare(
                [
                    bench.nestbox.command(script, expected, flag),
                    bench.nestbox.command(script, expected, flag, f"--coverage={file}"),
                ]
            )
            if not file.exists() or script.name not in file.read_text():
                raise BenchError(f"--coverage wrote no record for {script}")
            file.unlink()
            ratios[mode].append(Ratio.of(covered, plain))
            row += [milliseconds(plain), str(ratios[mode][-1])]
        table.rows.append(row)
    if len(table.rows) > 1:
        means = (cell for column in ratios.values() for cell in ("", geometric_mean(column)))
        table.rows.append(["**Geometric mean**", *means])
    return table

"""What compiling costs, by the compiler's own log, and what a saved profile gains."""

import re
from functools import partial
from pathlib import Path

from ..context import KERNELS, PROGRAMS, Bench
from ..figures import Ratio, Table, geometric_mean
from ..measure import BenchError, expected_output

TITLE = "The compiler: time to compile, and the gain from a profile"
ORDER = 34

SUMMARY = re.compile(r"JIT summary: .* pieces?, (.*), took (\S+) ms, longest (\S+) ms")


def read_logs(folder: Path) -> list[str]:
    """Returns the size, and the least times, over the logs in `folder`, and removes them."""
    summaries = []
    for log in list(folder.glob("jit-*.log")):
        if not (summary := SUMMARY.search(log.read_text())):
            raise BenchError(f"{log} has no summary")
        summaries.append(summary)
        log.unlink()
    times = [min(float(each[group]) for each in summaries) for group in (2, 3)]
    return [summaries[0][1], *(f"{time:.2f} ms" for time in times)]


def run(bench: Bench) -> Table:
    table = Table(
        ["Program", "Code", "Compiling", "Longest pause", "With `--jit-profile`"],
        "Compiling is timed by the clock, so these are the least of the rounds. The last "
        "column is the run's time with a saved profile, divided by its time with none.",
    )
    log_flag = f"--jit-log={bench.scratch / 'jit-%p.log'}"
    ratios = []
    for script in bench.scripts(PROGRAMS) + bench.scripts(KERNELS):
        profile_flag = f"--jit-profile={bench.scratch / script.stem}.jit"
        command = partial(bench.nestbox.command, script, expected_output(script), "--jit=on")
        plain, logged, warm = command(), command(log_flag), command(profile_flag)
        bench.stopwatch.interleave([warm], 2)
        cold_runs, _, warm_runs = bench.compare([plain, logged, warm])
        ratios.append(Ratio.of(warm_runs, cold_runs))
        table.rows.append([script.stem, *read_logs(bench.scratch), str(ratios[-1])])
    if len(ratios) > 1:
        table.rows.append(["**Geometric mean**", "", "", "", geometric_mean(ratios)])
    return table

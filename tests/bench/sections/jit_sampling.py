"""The sampler in compiled code: its cost, and its distance from what Linux's perf sees.

Perf interrupts the machine code anywhere, and so does not depend on our polls. Both watch the same
runs. Perf cannot say which line called C code, so this is for programs that call little.
"""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..context import KERNELS, PROGRAMS, Bench
from ..figures import Ratio, Table, geometric_mean
from ..measure import BenchError, expected_output

TITLE = "The compiler: profiles of compiled code"
ORDER = 35

WATCHED_RUNS_PER_RUN = 4  # Each gives about a hundred samples.
SELDOM_IN_C = {"digits", "multiply", "nbody", "permutations", "recursion", "cloth"}
SHELL_LOOP = 'n=$1; shift; for i in $(seq "$n"); do "$@" || exit; done'


@dataclass
class Weights:
    methods: Counter[str] = field(default_factory=Counter)
    lines: Counter[str] = field(default_factory=Counter)


def perf(*words: str | Path) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(["perf", *words], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(
            f"this section needs Linux's perf, and leave to use it: {error}"
        ) from error


def watch_with_perf(bench: Bench, command: list[str | Path]) -> Weights:
    data = bench.scratch / "perf.data"
    record: list[str | Path] = ["record", "-N", "-e", "cpu-clock:u", "-F", "3001", "-o", data]
    count = str(bench.runs * WATCHED_RUNS_PER_RUN)
    notices = perf(*record, "sh", "-c", SHELL_LOOP, "sh", count, *command).stderr
    samples = perf("script", "-i", data, "-F", "ip,sym").stdout
    for path in re.findall(r"/tmp/perf-\d+\.map", notices):
        Path(path).unlink()
    places = re.findall(r"^ *\w+ (.*) at .*:(\d+)$", samples, re.MULTILINE)
    return Weights(Counter(name for name, _ in places), Counter(line for _, line in places))


def read_reports(folder: Path) -> Weights:
    weights = Weights()
    for page in list(folder.glob("report-*.html")):
        (data,) = re.findall(r'<script id="data".*?>(.*?)</script>', page.read_text())
        profile = json.loads(data)["profile"]
        weights.methods.update({each["name"]: each["own"] for each in profile["methods"]})
        weights.lines.update({str(each["line"]): each["self"] for each in profile["lines"]})
        page.unlink()
    return weights


def worst_error(ours: Counter[str], truth: Counter[str]) -> str:
    errors = (ours[key] / ours.total() - truth[key] / truth.total() for key in ours | truth)
    return f"{100 * max(abs(error) for error in errors):.1f}"


def run(bench: Bench) -> Table:
    table = Table(
        ["Program", "`--profile`", "Worst method", "Worst line"],
        "The time with the profiler, at 1 kHz, divided by the time without; and by how many points "
        "a share of the profile differs from perf's.",
    )
    scripts = bench.scripts(KERNELS) + bench.scripts(PROGRAMS)
    ratios = []
    for script in (script for script in scripts if script.stem in SELDOM_IN_C):
        command = partial(bench.nestbox.command, script, expected_output(script), "--jit=on")
        plain, profiled = command(), command(f"--profile={bench.scratch / 'cpu.folded'}")
        reported = command("--perf-map", f"--report={bench.scratch / 'report-%p.html'}")
        ratios.append(Ratio.of(*bench.compare([profiled, plain])))
        truth = watch_with_perf(bench, [*reported.words])
        ours = read_reports(bench.scratch)
        errors = [worst_error(ours.methods, truth.methods), worst_error(ours.lines, truth.lines)]
        table.rows.append([script.stem, str(ratios[-1]), *errors])
    if len(ratios) > 1:
        table.rows.append(["**Geometric mean**", geometric_mean(ratios)])
    return table

"""The sampler's accuracy, its cost on a deep stack, and whether its memory grows as it runs."""

import statistics
from collections import Counter
from pathlib import Path

from ..context import Bench
from ..figures import Ratio, Table, megabytes, milliseconds

TITLE = "The sampler: accuracy, deep stacks and long runs"
ORDER = 51

# Two methods take turns, so that no frame is like the one before it. At the bottom, three with
# the same loop take turns too, so that a machine whose speed drifts slows them alike.
SOURCE = """
class Dive {
  static even(depth, steps) { depth == 0 ? work(steps) : odd(depth - 1, steps) }
  static odd(depth, steps) { even(depth - 1, steps) }
  static work(steps) {
    for (turn in 0...steps / 5e6) sixty(0) + thirty(0) + ten(0)
    return true
  }
  static sixty(sum) {
    for (i in 0...3e6) sum = sum + i
    return sum
  }
  static thirty(sum) {
    for (i in 0...1.5e6) sum = sum + i
    return sum
  }
  static ten(sum) {
    for (i in 0...5e5) sum = sum + i
    return sum
  }
}
"""
SHARES = {"Dive.sixty(_)": 60, "Dive.thirty(_)": 30, "Dive.ten(_)": 10}
CASES = [(2, 50_000_000), (2, 500_000_000), (10_000, 50_000_000)]


def weights_by_method(folded: Path) -> Counter[str]:
    weights: Counter[str] = Counter()
    for line in folded.read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        weights[stack.rpartition(";")[2]] += int(weight)
    return weights


def share_error(folded: Path, shares: dict[str, int]) -> float:
    """How many points the worst of the methods is from its true share of the profile."""
    weights = weights_by_method(folded)
    return max(abs(100 * weights[name] / weights.total() - shares[name]) for name in shares)


def run(bench: Bench) -> Table:
    table = Table(
        [
            "Frames",
            "Steps",
            "Plain",
            "`--profile`",
            "`--record`",
            "Plain peak",
            "`--profile` peak",
            "Share error",
        ],
        "Loops that take 60, 30 and 10% of the time, at the bottom of a recursion. Times with an "
        "option are divided by those without. The error is that of the worst share, in points.",
    )
    script = bench.scratch / "dive.wren"
    flags = [
        f"--profile={bench.scratch / 'dive-%p.folded'}",
        f"--record={bench.scratch / 'dive.jfr'}",
    ]
    for depth, steps in CASES:
        script.write_text(f"{SOURCE}System.print(Dive.even({depth}, {steps}))\n")
        plain, profiled, recorded = bench.compare(
            [bench.nestbox.command(script, ["true"])]
            + [bench.nestbox.command(script, ["true"], flag) for flag in flags]
        )
        ratios = [str(Ratio.of(series, plain)) for series in (profiled, recorded)]
        peaks = [megabytes(plain), megabytes(profiled)]
        errors = []
        for folded in list(bench.scratch.glob("dive-*.folded")):
            errors.append(share_error(folded, SHARES))
            folded.unlink()
        error = f"{statistics.median(errors):.1f} ({min(errors):.1f}-{max(errors):.1f})"
        table.rows.append([f"{depth:,}", f"{steps:,}", milliseconds(plain), *ratios, *peaks, error])
    return table

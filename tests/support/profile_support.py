"""What the tests of profiles and recordings share: scripts of known cost, and a folded reader."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from harness import TIMEOUT_S

# Three methods that take 60, 30 and 10% of `Work.all`. They take turns, so that a machine whose
# speed drifts slows them alike. `Work.spin` runs for at least so many seconds of the clock, and
# does at least a set amount of work in them, however little of the processor it is given.
WORK = """
class Work {
  static sixty() {
    for (i in 0...3000000) __x = (i * 3).sqrt
  }
  static thirty() {
    for (i in 0...1500000) __x = (i * 3).sqrt
  }
  static ten() {
    for (i in 0...500000) __x = (i * 3).sqrt
  }
  static all(turns) {
    for (turn in 0...turns) {
      sixty()
      thirty()
      ten()
    }
  }
  static spin(seconds) {
    var end = System.clock + seconds
    for (turn in 0...(seconds * 100).ceil) sixty()
    while (System.clock < end) sixty()
  }
}
"""
WORK_SHARES = {"Work.sixty()": 60, "Work.thirty()": 30, "Work.ten()": 10}

ENDLESS = f"""
    import "io" for Stdout
    {WORK}
    Work.spin(0.05)
    System.print("ready")
    Stdout.flush()
    while (true) Work.sixty()
"""

Stacks = Counter[tuple[str, ...]]


def read_folded(path: Path) -> Stacks:
    """Returns each stack, root first, with its weight."""
    stacks: Stacks = Counter()
    for line in path.read_text().splitlines():
        frames, weight = line.rsplit(" ", 1)
        stacks[tuple(frames.split(";"))] += int(weight)
    return stacks


def weight_under(stacks: Stacks, *frames: str) -> int:
    """Sums the stacks that have `frames` next to one another, callers first."""
    return sum(
        weight
        for stack, weight in stacks.items()
        if any(stack[start : start + len(frames)] == frames for start in range(len(stack)))
    )


def share_under(stacks: Stacks, *frames: str) -> float:
    return 100 * weight_under(stacks, *frames) / stacks.total()


def assert_known_order(weights: Mapping[str, float]) -> None:
    """Only the order of Work's methods is sure on a busy machine, which slows code unevenly.

    The benchmark's `sampler` section shows how close their shares come.
    """
    sixty, thirty, ten = (weights[name] for name in WORK_SHARES)
    assert sixty > thirty > ten > 0


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)

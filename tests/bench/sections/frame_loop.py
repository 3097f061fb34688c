"""Whether a profile of a host's 60 Hz loop is true, however the processors are shared."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from ..context import Bench
from ..figures import Table
from ..measure import BenchError, show_progress
from .sampler import share_error, weights_by_method

TITLE = "The sampler: a host's frame loop"
ORDER = 52

SHARES = {"Game.sixty(_)": 60, "Game.thirty(_)": 30, "Game.ten(_)": 10}
# Microseconds of script a frame, and frames. Each has 500 samples or more, since with fewer, chance
# alone would often move a share by 5 points.
LOOPS = [(300, 1800), (2000, 400), (8000, 120)]
HOST_US = 1000
# The number of processors, and whether a busy process shares them.
SETTINGS = {"One core": (1, False), "Two cores": (2, False), "One core, shared": (1, True)}


@contextmanager
def neighbour(pinned: list[str], is_busy: bool) -> Iterator[None]:
    with subprocess.Popen(
        [*pinned, "sh", "-c", "while :; do :; done" if is_busy else ":"]
    ) as shell:
        try:
            yield
        finally:
            shell.kill()


def measure(bench: Bench, script_us: int, frames: int, cores: int, is_shared: bool) -> str:
    folded = bench.scratch / "frames.folded"
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]
    host = [str(bench.build / "bench/frame_host"), *map(str, (frames, script_us, HOST_US, 1))]
    environment = {**os.environ, "NESTBOX_OPTIONS": f"--profile={folded}"}
    show_progress(" ".join(pinned + host))
    with neighbour(pinned, is_shared):
        done = subprocess.run(pinned + host, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(f"{host[0]} ended with status {done.returncode}\n{done.stderr}")
    total = weights_by_method(folded).total() / int(done.stdout)
    return f"{total:.1%}, {share_error(folded, SHARES):.1f}"


def run(bench: Bench) -> Table:
    table = Table(
        ["Script a frame", "Frames", *SETTINGS],
        "The sampled total as a share of the CPU time that the host measured around its calls, and "
        "the error of the worst of three shares of 60, 30 and 10%, in points. The host works for "
        "1 ms a frame itself. One run each.",
    )
    if bench.wants("frame_loop"):
        for script_us, frames in LOOPS:
            cells = [measure(bench, script_us, frames, *setting) for setting in SETTINGS.values()]
            table.rows.append([f"{script_us / 1000:g} ms", f"{frames:,}", *cells])
    show_progress("")
    return table

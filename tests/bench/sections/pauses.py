"""Pauses, frames and memory of a host's frame loop, under each collector."""

import os
import subprocess
from dataclasses import dataclass

import gc_logs

from ..context import HERE, Bench
from ..figures import Table
from ..measure import BenchError, show_progress

TITLE = "The collectors: a host's frame loop"
ORDER = 44

WORKER = "--gc-threads=1"


@dataclass(frozen=True)
class Case:
    name: str
    scene: str  # A class in scenes/.
    size: int
    frames: int
    options: str = WORKER
    spare_us: int = 0
    vms: int = 1
    handles: int = 0
    is_on_one_core: bool = False


def frame_cases(megabytes: int) -> list[Case]:
    name, scene = f"frames, {megabytes} MB", ("Game", megabytes, max(3 * megabytes, 500))
    return [
        Case(f"{name}, one worker", *scene),
        Case(f"{name}, no worker, one core", *scene, options="", is_on_one_core=True),
    ]


MILLION = 1_000_000
BOEHM = Case("frames, 500 MB, Boehm", "Game", 500, 1000, "--gc=boehm")
CASES = {
    "frames": [
        BOEHM,
        *(case for megabytes in (500, 100, 20) for case in frame_cases(megabytes)),
        Case("frames, 100 MB, no worker, 10 ms spare", "Game", 100, 500, "", spare_us=10_000),
    ],
    "shapes": [
        Case("A list of 10 million", "HugeList", 10 * MILLION, 1000),
        Case("A map of 3 million", "HugeMap", 3 * MILLION, 500),
        Case("A million fibers", "Fibers", MILLION, 500),
        Case("A million weak references", "WeakRefs", MILLION, 300),
        Case("A million handles", "HugeList", 1000, 300, handles=MILLION),
        Case("Eight VMs of 20 MB", "Game", 20, 100, vms=8),
    ],
}


def play(bench: Bench, case: Case) -> tuple[list[float], gc_logs.Log]:
    script = HERE / "scenes" / ("frames.wren" if case.scene == "Game" else "shapes.wren")
    numbers = case.size, case.frames, case.spare_us, case.vms, case.handles
    words = [str(bench.build / "bench/game_host"), str(script), case.scene, *map(str, numbers)]
    if case.is_on_one_core:
        words = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *words]
    log = bench.scratch / "pauses.log"
    environment = {**os.environ, "NESTBOX_OPTIONS": f"{case.options} --gc-log={log}"}
    show_progress(case.name)
    done = subprocess.run(words, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(f"{case.name} ended with status {done.returncode}\n{done.stderr}")
    return [float(word) for word in done.stdout.split()], gc_logs.parse(log.read_text())


def run(bench: Bench) -> Table:
    times = ["Pause, CPU", "Pause, wall", "Frame, CPU", "Frame, wall", "Boehm's frame over it"]
    table = Table(
        ["Heap", *times, "Live", "Peak", "Peak less 24 MB, over live"],
        "The longest pause and the longest frame, in ms, in one run each. A frame allocates 1 MB "
        "in each VM, and the next follows at once. "
        "Frames are compared in wall time, or with `--cpu` in that of their thread.",
    )
    boehm_ms = 0.0
    for case in (case for name, cases in CASES.items() if bench.wants(name) for case in cases):
        (cpu_ms, wall_ms, peak_mb), log = play(bench, case)
        frame_ms = cpu_ms if bench.stopwatch.use_cpu_time else wall_ms
        boehm_ms = frame_ms if case == BOEHM else boehm_ms
        pause_cpu_ms = max(each.pause_cpu_ms for each in log.collections)
        live_mb = max(each.live_bytes for each in log.collections) / 2**20
        table.rows.append(
            [
                case.name,
                f"{pause_cpu_ms:.2f}" if pause_cpu_ms else "",
                f"{max(each.pause_ms for each in log.collections):.2f}",
                f"{cpu_ms:.1f}",
                f"{wall_ms:.1f}",
                f"{boehm_ms / frame_ms:.0f}x" if case in CASES["frames"] else "",
                f"{live_mb:.0f} MB",
                f"{peak_mb:.0f} MB",
                f"{(peak_mb - 24) / live_mb:.2f}x",
            ]
        )
    show_progress("")
    return table

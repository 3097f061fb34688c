"""Each diagnostic alone, and all together, under each way out, with and without threads.

Whatever is on, the status and the output must be the script's own, each file that is due must be
whole and announced once, and nothing else may be written. A new diagnostic is a row of DIAGNOSTICS.
"""

import re
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest
import whole_files as read
from harness import BUILD, NESTBOX, Process, Result, write_script
from profile_support import read_folded


@dataclass(frozen=True)
class WayOut:
    code: str  # What the script does once it has printed "ready".
    status: int  # If negative, the signal that we send.
    stdout: str = "ready\n"  # This and the next are patterns for all of the stream but the notices.
    stderr: str = ""
    flags: str = ""
    starts: bool = True
    fills_heap: bool = False


@dataclass(frozen=True)
class Diagnostic:
    flags: str  # Their `{}` stands for the file.
    file: str = ""
    read: Callable[[Path], object] = Path.read_bytes  # Fails unless the file is whole.
    is_due: Callable[[WayOut], bool] = lambda way: way.starts
    joins_the_rest: bool = True  # Not if it clashes with another row, or would be slow beside it.


def always(way: WayOut) -> bool:
    return True


def when_full(way: WayOut) -> bool:
    return way.fills_heap


DIAGNOSTICS = {
    "none": Diagnostic(""),
    "profile": Diagnostic("--profile={}", "cpu.pb.gz", read.read_pprof),
    "summed profile": Diagnostic("--profile={}", "cpu.prof", read.read_prof, joins_the_rest=False),
    "allocations": Diagnostic("--alloc-profile={}", "new.folded", read_folded),
    "dump": Diagnostic("--heap-dump={}", "end.hprof", read.read_heap_dump),
    "live objects": Diagnostic(
        "--alloc-profile={}", "live.pb.gz", read.read_pprof, joins_the_rest=False
    ),
    "peak": Diagnostic("--heap-dump={} --heap-dump-at=peak", "end.hprof", read.read_heap_dump),
    "full dump": Diagnostic("--heap-dump-on-oom={}", "full.hprof", read.read_heap_dump, when_full),
    "snapshot": Diagnostic(
        "--heap-dump-snapshot --heap-dump={}",
        "end.hprof",
        read.read_heap_dump,
        # ASan's malloc stays locked in the child if, say, the sampler was in it at the fork.
        joins_the_rest=BUILD.name != "asan",
    ),
    "gc log": Diagnostic("--gc-log={}", "gc.log", read.read_gc_log, always),
    "gc stress": Diagnostic("--gc-stress", joins_the_rest=False),
    "trace": Diagnostic("--trace={}", "trace.json", read.read_trace, always),
    "methods": Diagnostic("--trace={} --trace-methods", "trace.json", read.read_trace, always),
    "recording": Diagnostic("--record={}", "flight.jfr", read.read_recording),
    "report": Diagnostic("--report={}", "report.html", read.read_report),
    "coverage": Diagnostic("--coverage={}", "lines.info", read.read_lcov),
    "jit log": Diagnostic("--jit-log={}", "jit.log", read.read_jit_log, always),
    "machine code": Diagnostic("--machine-code={}", "code.txt", read.read_machine_code, always),
    "jit profile": Diagnostic("--jit-profile={}", "hot.txt", read.read_jit_profile),
    "perf map": Diagnostic("--perf-map"),  # See take_perf_map.
    "compiling everything": Diagnostic(
        "--jit=always --jit-log={}", "jit.log", read.read_jit_log, always, joins_the_rest=False
    ),
    "checked references": Diagnostic("--check-refs"),
}
CHOICES = {name: [row] for name, row in DIAGNOSTICS.items()}
CHOICES["all"] = [row for row in DIAGNOSTICS.values() if row.joins_the_rest]

FRAMES = r"(\[.* line \d+\] in .*\n|\.\.\. \d+ more frames \.\.\.\n)"
FILL = "while (true) kept.add(List.filled(4000, 0))"
WAIT = "while (true) Work.step() || Timer.sleep(1)"
SMALL_HEAP = "--max-heap=4M"

WAYS_OUT = {
    "normal end": WayOut('System.print("done")', 0, "ready\ndone\n"),
    "error": WayOut('Fiber.abort("no fuel")', 70, stderr=f"no fuel\n{FRAMES}"),
    "out of memory, caught": WayOut(
        f"System.print(Fiber.new {{\n{FILL}\n}}.try())\nkept = null",
        0,
        "ready\nOut of memory.\n",
        flags=SMALL_HEAP,
        fills_heap=True,
    ),
    "out of memory": WayOut(
        FILL, 70, stderr=f"Out of memory.\n{FRAMES}", flags=SMALL_HEAP, fills_heap=True
    ),
    "stack overflow": WayOut(
        "Work.dive()", 70, stderr=f"Stack overflow.\n{FRAMES}+", flags="--max-depth=100"
    ),
    "exit": WayOut("Process.exit(3)", 3),
    # The time can run out at any point, also before the script has got anywhere.
    "timeout": WayOut(
        WAIT, 70, "(ready\n)?", f"Timed out after 50.00 ms.\n{FRAMES}*", "--timeout=50ms"
    ),
    "SIGINT": WayOut(WAIT, -signal.SIGINT),
    "SIGTERM": WayOut(WAIT, -signal.SIGTERM),
    "SIGHUP": WayOut(WAIT, -signal.SIGHUP),
    "failed start": WayOut(
        "", 66, "", "nestbox: cannot load a native .*\n", "--native=./missing.so", starts=False
    ),
}

PRELUDE = """
import "io" for Stdout
import "os" for Process
import "timer" for Timer
class Work {
  static step() {
    for (i in 1..1000) {}
  }
  static dive() { 1 + dive() }
}
var kept = (1..20).map {|n| [n] }.toList
System.gc()
"""

# One has ended, one waits, and one keeps running. None allocates once the script is ready, so
# only the main thread can run out of memory.
THREADS = """
import "thread" for Channel, Thread
Thread.start("ended") { Work.step() }.join()
var started = Channel.new(2)
Thread.daemon("waiting") {
  started.send(true)
  Thread.sleep(Num.infinity)
}
Thread.daemon("running") {
  Work.step()
  started.send(true)
  while (true) Work.step() || Thread.sleep(0.1)
}
for (i in 1..2) started.receive()
"""

READY = 'System.print("ready")\nStdout.flush()\n'
INPUT = "Nobody asked for this to be written to.\n"
NOTICE = re.compile(r"^nestbox: wrote .*; open it with: .*?([^ /]+)\n", re.MULTILINE)
# A sampler that a busy machine has kept waiting must say so, as must one on another core.
# test_frame_loops.py and test_profile.py check when.
STARVED = re.compile(r"^nestbox: (the profile is missing|\d+% of the samples) .*\n", re.MULTILINE)


def take_perf_map(process_id: int, result: Result) -> None:
    """It has a place of its own, and a notice of its own."""
    path = Path(f"/tmp/perf-{process_id}.map")
    read.read_perf_map(path)
    path.unlink()
    notice = f"nestbox: wrote {path}, which perf report finds by itself\n"
    assert result.stderr.count(notice) == (result.returncode != WAYS_OUT["failed start"].status)
    result.stderr = result.stderr.replace(notice, "")


def run_watched(
    folder: Path, source: str, flags: Sequence[str], status: int, typed: str = INPUT
) -> Result:
    """Runs in `folder`, with a standard input that could be written to, and must not be."""
    script, stdin = write_script(folder, source), write_script(folder, typed, "input")
    command = ["sh", "-c", 'exec "$@" <>input', "sh", str(NESTBOX), *flags, script.name]
    with Process(command, cwd=folder, env={"HOME": str(folder), "TMPDIR": str(folder)}) as process:
        if status < 0:
            process.wait_for_line("ready")
            process.send_signal(-status)
        result = process.finish()
    if "--perf-map" in flags:
        take_perf_map(process.pid, result)
    assert stdin.read_bytes() == typed.encode()
    assert result.returncode == status, result.stderr
    return result


def files_written(folder: Path) -> list[str]:
    return sorted({path.name for path in folder.iterdir()} - {"main.wren", "input"})


@pytest.mark.parametrize("threads", ["", THREADS], ids=["one thread", "threads"])
@pytest.mark.parametrize("way_out", WAYS_OUT)
@pytest.mark.parametrize("choice", CHOICES)
def test_seam(tmp_path: Path, choice: str, way_out: str, threads: str) -> None:
    rows, way = CHOICES[choice], WAYS_OUT[way_out]
    flags = " ".join([*(row.flags.format(row.file) for row in rows), way.flags]).split()
    result = run_watched(tmp_path, PRELUDE + threads + READY + way.code, flags, way.status)

    assert re.fullmatch(way.stdout, result.stdout)
    assert re.fullmatch(way.stderr, NOTICE.sub("", STARVED.sub("", result.stderr))), result.stderr
    check_files(tmp_path, rows, way, result)


# A debugger talks, and takes SIGINT for a pause, so it cannot be a row.
@pytest.mark.parametrize("way_out", [name for name in WAYS_OUT if name != "SIGINT"])
def test_seam_under_a_debugger(tmp_path: Path, way_out: str) -> None:
    rows, way = CHOICES["all"], WAYS_OUT[way_out]
    flags = " ".join([*(row.flags.format(row.file) for row in rows), way.flags, "--debug"]).split()
    # On a full heap another thread's condition fails, which is a stop too.
    commands = "break Work.step if false\nnext\nprint Process.pid\n"
    commands += "continue\ndelete\ncontinue\ncontinue\n"
    result = run_watched(
        tmp_path, PRELUDE + THREADS + READY + way.code, flags, way.status, commands
    )

    assert re.fullmatch(way.stdout, result.stdout)
    assert re.search(way.stderr, result.stderr), result.stderr
    check_files(tmp_path, rows, way, result)


def check_files(tmp_path: Path, rows: list[Diagnostic], way: WayOut, result: Result) -> None:
    readers = {row.file: row.read for row in rows if row.file and row.is_due(way)}
    assert files_written(tmp_path) == sorted(NOTICE.findall(result.stderr)) == sorted(readers)
    for name, reader in readers.items():
        reader(tmp_path / name)


def test_running_out_of_memory_spares_standard_input(tmp_path: Path) -> None:
    """--heap-dump is for the end. A heap that fills earlier, to its last cell, dumps nothing."""
    source = """
        var list = []
        System.print(Fiber.new {
          while (true) list.add([1, 2, 3])
        }.try())
        list = null
    """
    result = run_watched(tmp_path, source, ["--max-heap=16M", "--heap-dump=end.hprof"], 0)
    assert result.stdout == "Out of memory.\n"
    assert files_written(tmp_path) == ["end.hprof"]
    assert read.read_heap_dump(tmp_path / "end.hprof")["totals"]["objects"] < 100

"""What is particular to the concurrent collector. The rest of the suite runs under it as well."""

from pathlib import Path

import gc_logs
import pytest
import trace_spans
from harness import BUILD, NESTBOX, ONE_CPU, ROOT, run, run_command, write_script

GC = "--gc=concurrent"
SCENES = ROOT / "tests/bench/scenes"
IS_SANITIZED = BUILD.name in ("asan", "tsan")

# Enough to mark that no cycle is over in its first assist.
BUSY = """
import "debug" for Debug
var kept = (1..1e5).map {|n| [n] }.toList
for (n in 0...1e6) kept[n % 1e5] = [n]
"""


def play(
    tmp_path: Path, scene: str, size: int, options: str = "", spare_us: int = 0, vms: int = 1
) -> gc_logs.Log:
    """The host itself checks that nothing was lost."""
    script = SCENES / ("frames.wren" if scene == "Game" else "shapes.wren")
    command = [BUILD / "bench/game_host", script, scene, size, 60 // vms, spare_us, vms, 20_000]
    env = {"NESTBOX_OPTIONS": f"{GC} --gc-log=gc.log {options}"}
    run_command(command, cwd=tmp_path, env=env)
    return gc_logs.parse((tmp_path / "gc.log").read_text())


@pytest.mark.parametrize("workers", [0, 3])
@pytest.mark.parametrize("scene", ["HugeList", "HugeMap", "Fibers", "WeakRefs"])
def test_a_hosts_frames_lose_nothing(tmp_path: Path, scene: str, workers: int) -> None:
    log = play(tmp_path, scene, 30_000, f"--gc-threads={workers}")
    assert len(log.collections) > 3
    assert all(each.phases[-1].is_concurrent for each in log.collections)


def test_several_vms_share_the_cycles(tmp_path: Path) -> None:
    assert len(play(tmp_path, "Game", 1, "--gc-threads=1", vms=4).collections) > 3


def test_spare_time_takes_the_place_of_assists(tmp_path: Path) -> None:
    def last_cycles(spare_us: int) -> list[gc_logs.Collection]:
        log = play(tmp_path, "Game", 6, spare_us=spare_us)
        return [each for each in log.collections if not each.is_abandoned][-2:]

    assert all(each.assists > 0 and each.cause == "Allocation" for each in last_cycles(0))
    assert all(each.assists == 0 and each.cause == "Spare time" for each in last_cycles(10**8))


def test_the_heap_stays_near_twice_the_live_size(tmp_path: Path) -> None:
    collections = play(tmp_path, "Game", 20).collections
    live = max(each.live_bytes for each in collections)
    assert 20 << 20 < live < 24 << 20
    assert max(each.heap_bytes for each in collections) < 2.2 * live


def test_assists_are_counted_alike_everywhere() -> None:
    source = """
    var last = Debug.lastCollection
    System.print(["id", "assists", "assistMs", "collector"].map {|key| last[key] }.join(" "))"""
    result = run(GC, "--gc-threads=0", "--gc-log", "-e", BUSY + source)
    number, assists, assist_ms, collector = result.stdout.split()
    log = gc_logs.parse(result.stderr)
    [last] = [each for each in log.collections if each.id == int(number)]
    assert last.assists == int(assists) > 1 and collector == "concurrent"
    assert last.assist_ms == pytest.approx(float(assist_ms), abs=0.001)
    assert log.summary and log.summary.assists == sum(each.assists for each in log.collections)


@pytest.mark.parametrize("workers", [0, 2])
def test_the_pool_has_its_workers_and_a_stage(tmp_path: Path, workers: int) -> None:
    source = 'import "io" for Directory\nSystem.print(Directory.list("/proc/self/task").count)\n'
    trace = tmp_path / "trace.json"
    script = source + BUSY + source.split("\n")[1]
    result = run(GC, f"--gc-threads={workers}", f"--trace={trace}", "-e", script)
    before, after = map(int, result.stdout.split())
    assert after - before == workers or BUILD.name == "tsan"  # Which starts a thread of its own.
    names = [event["name"] for event in trace_spans.events(trace) if event["ph"] == "B"]
    assert names[names.index("Wait for GC") + 1] == "Delete GC thread pool"


def test_shutdown_abandons_a_cycle() -> None:
    # Under stress there is always one under way.
    log = gc_logs.parse(run(GC, "--gc-stress", "--gc-log", "-e", "[]").stderr)
    assert [each.is_abandoned for each in log.collections[-2:]] == [False, True]


def test_a_dead_register_keeps_nothing() -> None:
    source = """
    import "debug" for WeakRef
    var weak = []
    var fibers = (1..1000).map {
      return Fiber.new {
        weak.add(WeakRef.new([0, 0, [0, 0, []]][2][2]))
        Fiber.yield()
      }
    }.toList
    for (fiber in fibers) fiber.call()
    for (i in 1..2e4) List.filled(100, i)
    System.print([fibers.count, weak.count {|each| each.value != null }])"""
    assert run(GC, "--gc-threads=0", "-e", source).stdout == "[1000, 0]\n"


def test_the_live_size_is_exact() -> None:
    source = """
    import "debug" for Debug
    var live = Fn.new {
      System.gc()
      return Debug.lastCollection["liveBytes"]
    }
    var chain
    var before = live.call()
    for (i in 1..1000) chain = [chain]
    System.print(live.call() - before)"""
    assert run(GC, "--gc-threads=0", "-e", source).stdout == f"{1000 * (16 + 16)}\n"


def test_one_collection_gives_a_dropped_heap_back() -> None:
    source = """
    import "debug" for Debug
    var kept = (1..100).map { "x" * 1e6 }.toList
    kept = null
    System.gc()
    System.print(Debug.heapStats["heapBytes"])"""
    assert int(run(GC, "-e", source).stdout) < 50e6


def test_a_thread_that_asks_for_a_collection_stops_the_others_only_for_the_roots() -> None:
    log = gc_logs.parse(run(GC, "--gc-log", "-e", "System.gc()").stderr)
    names = [phase.name for phase in log.collections[-1].phases]
    assert names.index("Restart threads") < names.index("Mark")


def test_a_pause_is_called_off_for_a_thread_in_a_long_primitive() -> None:
    source = """
    import "debug" for Debug
    import "thread" for Thread
    var numbers = List.filled(3e5, 0)
    Thread.daemon {
      while (true) numbers.indexOf(1) + numbers.sort().count
    }
    var pauses = Fn.new {|last| last ? last["phases"].count {|p| p["name"] == "GC Pause" } : 0 }
    while (pauses.call(Debug.lastCollection) < 2) List.filled(1e4, 0)
    System.print("tried again")"""
    assert run(GC, "-e", source).stdout == "tried again\n"


def test_an_ordinary_error_comes_of_too_few_addresses(tmp_path: Path) -> None:
    if IS_SANITIZED:
        pytest.skip("a sanitizer reserves terabytes")
    source = """
    var chain
    System.print(Fiber.new {
      while (true) chain = [chain, "x" * 1e5]
    }.try())"""
    limited = ["prlimit", f"--as={400 << 20}", NESTBOX, GC, write_script(tmp_path, source)]
    assert run_command(limited).stdout == "Out of memory.\n"


@pytest.mark.parametrize("jit", ["off", "always"])
def test_a_huge_object_takes_the_addresses_of_a_dropped_one(tmp_path: Path, jit: str) -> None:
    if IS_SANITIZED:
        pytest.skip("a sanitizer reserves terabytes")
    # Another thread makes the garbage, so that no stale word on this one's C stack can keep it.
    source = """
    import "thread" for Thread
    var n = 3
    Thread.start {
      var dropped = "x" * 1.2e8
      System.gc()
    }.join()
    System.write(([[n], "%(n)"] * 7.5e6)[-2..-1])"""
    script = write_script(tmp_path, source)
    limited = ["prlimit", f"--as={440 << 20}", NESTBOX, GC, f"--jit={jit}", script]
    assert run_command(limited).stdout == "[[3], 3]"


def test_no_signal_is_caught_for_it() -> None:
    source = 'import "io" for File\nSystem.gc()\nSystem.print(File.read("/proc/self/status"))'

    def caught(collector: str) -> int:
        status = run(f"--gc={collector}", "-e", source).stdout
        return int(status.split("SigCgt:")[1].split()[0], 16)

    assert caught("concurrent") == caught("concurrent") & caught("boehm") != caught("boehm")


def test_one_core_needs_no_worker(tmp_path: Path) -> None:
    one_core = [*ONE_CPU, NESTBOX]
    run_command([*one_core, GC, "--trace=t.json", "-e", BUSY], cwd=tmp_path)
    trace = (tmp_path / "t.json").read_text()
    assert "Concurrent cycle" in trace and "GC worker" not in trace

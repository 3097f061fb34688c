"""Where Boehm's collector needs watching: stale words, a full heap, and other users of libgc.

All but the last two hold for either collector, and run under the one that the suite has chosen.
"""

import re
import signal
from pathlib import Path

import pytest
from harness import BUILD, NESTBOX, advised_for_huge_pages_mb, run, run_command, start, write_script

NODE = """
import "debug" for Debug
import "io" for Stderr, Stdin
import "thread" for Thread
class Node {
  construct new(next) { _next = next }
  next { _next }
  next=(node) { _next = node }
}
"""

# ASan leaves the address of a thread's stack's end in its own storage at the top of that stack,
# where we cannot clear it. Boehm takes it for the first object of the next mapping.
BESIDE_THREADS = ["--gc=concurrent"] if BUILD.name == "asan" else []


# Which object lies next to the thread's stack depends on how large the heap was by then.
@pytest.mark.parametrize("backlog", [60_000, 100_000, 140_000])
def test_a_queue_stays_small_beside_a_thread(backlog: int) -> None:
    source = f"""{NODE}
    var head = Node.new(null)
    var tail = head
    for (i in 1..{backlog}) tail = tail.next = Node.new(null)
    Thread.daemon {{ Thread.sleep(1e9) }}
    for (i in 1..2e6) {{
      tail = tail.next = Node.new(null)
      head = head.next
    }}
    System.gc()
    System.print(Debug.heapStats["usedBytes"])"""
    assert int(run(*BESIDE_THREADS, "-e", source).stdout) < 10e6


def test_a_queue_stays_small_beside_a_dead_register() -> None:
    source = f"""{NODE}
    var head = Node.new(null)
    var tail = head
    Fn.new {{|a, b, c, d, e, f, g, h, i, j, k, l| }}.call(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, head)
    for (i in 1..8e6) {{
      tail = tail.next = Node.new(null)
      head = head.next
    }}
    System.print(Debug.heapStats["heapBytes"])"""
    assert int(run("-e", source).stdout) < 64e6  # All the nodes would take twice that.


@pytest.mark.parametrize("threads", [0, 3])
def test_a_dropped_chain_is_freed(threads: int) -> None:
    source = f"""{NODE}
    var chain
    for (round in 0..3) {{
      for (i in 1..5e5) chain = Node.new(chain)
      if (round < {threads}) Thread.daemon {{ Thread.sleep(1e9) }}
    }}
    chain = null
    System.gc()
    System.print(Debug.heapStats["usedBytes"])"""
    assert int(run(*BESIDE_THREADS, "-e", source).stdout) < 2e6


@pytest.mark.parametrize("megabytes", [8, 12, 16, 20])
def test_threads_are_started_until_the_heap_is_full(megabytes: int) -> None:
    source = f"""{NODE}
    var cache = []
    var error = Fiber.new {{
      while (true) {{
        Thread.daemon {{ Thread.sleep(1e6) }}
        for (i in 1..100) cache.add("x" * 1000)
      }}
    }}.try()
    cache = null
    System.print(error)"""
    assert run(f"--max-heap={megabytes}M", "-e", source).stdout == "Out of memory.\n"


# Leaves no free cell of any size, and then waits without allocating.
FULL = f"""{NODE}
var ready = "ready\\n"
var kept = List.filled(1e5, null)
var count = 0
var chain
var fillers = (128..0).map {{|size|
  return Fiber.new {{
    while (size > 0) {{
      kept[count] = List.filled(size * 2 - 1, 0)
      count = count + 1
    }}
    while (true) chain = Node.new(chain)
  }}
}}.toList
for (filler in fillers) filler.try()
Stderr.write(ready)
while (true) {{}}
"""


@pytest.mark.parametrize(
    "command", ["GC.run", "GC.class_histogram", "Thread.print", "GC.heap_info"]
)
def test_a_full_heap_takes_commands_and_ends_in_order(tmp_path: Path, command: str) -> None:
    with start(
        "--max-heap=4M", "--heap-dump=end.hprof", write_script(tmp_path, FULL), cwd=tmp_path
    ) as process:
        process.wait_for_line("ready", stream="stderr")
        assert run("ctl", process.pid, command).stdout
        process.send_signal(signal.SIGTERM)
        assert process.finish().returncode == -signal.SIGTERM
    assert "main.kept" in run("heap", tmp_path / "end.hprof").stdout


def test_a_record_covers_all_of_an_explicit_collection() -> None:
    # System.clock is CPU time, which a busy machine cannot make longer than the record's wall time.
    source = f"""{NODE}
    var all = (1..3e5).map {{|n| [n] }}.toList
    var parked = Fiber.new {{ Fiber.yield() }}
    parked.call()
    var best = 0
    for (i in 1..3) {{
      var start = System.clock
      System.gc()
      var took = (System.clock - start) * 1000
      var outermost = Debug.lastCollection["phases"].where {{|phase| phase["level"] == 0 }}
      best = best.max(outermost.reduce(0) {{|sum, phase| sum + phase["ms"] }} / took)
    }}
    System.print(best)"""
    assert float(run("-e", source).stdout) > 0.9


def test_the_log_counts_live_bytes() -> None:
    source = f"""{NODE}
    var kept = List.filled(2e5, 0)
    System.gc()
    System.print(Debug.lastCollection["liveBytes"])"""
    result = run("--gc-log", "-e", source)
    assert 1.6e6 < int(result.stdout) < 2.6e6 and " MB live)" in result.stderr


# A tree's last field is its last word, and the strings come from lists that only a sweep keeps.
CHURN = """
class Tree {
  construct new(depth) {
    _depth = depth
    _left = depth > 0 ? Tree.new(depth - 1) : null
    _right = depth > 0 ? Tree.new(depth - 1) : null
  }
  count { 1 + (_left ? _left.count + _right.count : 0) }
}
var tree = Tree.new(14)
var kept = []
for (i in 0...1e5) {
  kept.add("s%(i)")
  Tree.new(3)
}
System.print([tree.count, (0...1e5).all {|i| kept[i] == "s%(i)" }])
"""


@pytest.mark.parametrize(
    "name", ["ALL_INTERIOR_POINTERS", "ENABLE_INCREMENTAL", "FIND_LEAK", "MAXIMUM_HEAP_SIZE"]
)
def test_boehms_variables_are_left_to_other_programs(name: str) -> None:
    result = run("-e", CHURN, env={f"GC_{name}": "1"})
    assert (result.stdout, result.stderr) == ("[32767, true]\n", "")


LIBGC_HOST = BUILD / "tests/libgc_host"
BOEHM = {"NESTBOX_OPTIONS": "--gc=boehm --gc-log=/dev/null"}


@pytest.mark.parametrize("mode", ["plain", "incremental"])
def test_a_host_shares_its_own_libgc(mode: str) -> None:
    result = run_command([LIBGC_HOST, mode, CHURN + "System.gc()"], env=BOEHM)
    assert result.stdout == "[32767, true]\nown object 42, own hook called\n"


def test_a_host_that_drops_our_hook_is_told() -> None:
    result = run_command([LIBGC_HOST, "replace", CHURN], env=BOEHM, status=-signal.SIGABRT)
    assert "must call the one that it replaced" in result.stderr


def is_collector_linked_in() -> bool:
    return "libgc.so" not in run_command(["ldd", NESTBOX]).stdout


def test_the_heap_has_huge_pages_where_the_collector_is_linked_in() -> None:
    source = f"""{NODE}
    var chain
    for (i in 1..1e6) chain = Node.new(chain)
    Stderr.print("full")
    Stdin.readLine()"""
    with start("--gc=boehm", "-e", source) as vm:
        vm.wait_for_line("full", stream="stderr")
        advised_mb = advised_for_huge_pages_mb(vm.pid)
    assert advised_mb > 15 if is_collector_linked_in() else advised_mb == 0


def test_the_heap_is_clear_of_addresses_that_a_half_overwritten_pointer_makes() -> None:
    source = f"""{NODE}
    var big = "x" * 2e7
    Stderr.print("full")
    Stdin.readLine()"""
    for _ in range(8):  # The place is partly random.
        with start("--gc=boehm", "-e", source) as vm:
            vm.wait_for_line("full", stream="stderr")
            smaps = Path(f"/proc/{vm.pid}/smaps").read_text()
        mappings = re.findall(r"(?ms)^([0-9a-f]+)-.*?^VmFlags:(.*?)$", smaps)
        starts = [int(address, 16) for address, flags in mappings if "hg" in flags.split()]
        assert bool(starts) == is_collector_linked_in()
        assert all(2**29 <= address % 2**32 < 2**30 for address in starts[:1])

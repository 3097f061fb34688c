"""What a forked child can do with the VMs that it inherits, and what it leaves to its parent."""

from collections.abc import Callable
from enum import IntEnum
from pathlib import Path

import pytest
import whole_files as read
from harness import BUILD, CHOSEN_GC, run, run_command, write_script


class Way(IntEnum):
    """As in forking_host.c."""

    USE_AND_FREE, USE_AND_EXIT, FREE, IGNORE, MAKE_OWN, FORK_AGAIN, BE_KILLED = range(7)


OUTPUTS: dict[str, tuple[str, Callable[[Path], object]]] = {
    "profile": ("cpu.pb.gz", read.read_pprof),
    "alloc-profile": ("new.pb.gz", read.read_pprof),
    "heap-dump": ("end.hprof", read.read_heap_dump),
    "gc-log": ("gc.log", read.read_gc_log),
    "trace": ("trace.json", read.read_trace),
    "record": ("flight.jfr", read.read_recording),
    "jit-log": ("jit.log", read.read_jit_log),
    "jit-profile": ("hot.txt", read.read_jit_profile),
    "report": ("report.html", read.read_report),
}
SWITCHES = "--profile-duration=20ms --check-refs --attach --signals --timeout=10m"

BUSY = """
import "debug" for Trace
import "thread" for Channel, Monitor, Thread
var Lock = Monitor.new()
var Shared = {}
var Done = false
var Idle = Channel.new(1)
var Waiter = Thread.start { Idle.receive() }
var Workers = (1..4).map {|n|
  return Thread.start {
    while (!Done) {
      var list = Fiber.new { (1..200).map {|i| "%(i)" }.toList }.call()
      Lock.synchronize { Shared[n] = list }
      if (n == 1) Thread.start { Trace.span("short") { list.join() } }.join()
    }
  }
}.toList
var Finish = Fn.new {
  Done = true
  Idle.send(1)
  for (worker in Workers) worker.join()
}
"""

CHILD = """
for (thread in Workers + [Waiter]) {
  if (Fiber.new { thread.join() }.try() != "Thread was lost in a fork.") Fiber.abort("not lost")
}
Idle.send(42)
if (Thread.start { Lock.synchronize { Idle.receive() } }.join() != 42) Fiber.abort("no value")
Trace.span("in the child") { System.gc() }
for (list in Shared.values) if (list[199] != "200") Fiber.abort("damaged")
"""


def fork_host(
    folder: Path, count: int, prefix: str, more: str = "", gc: str = ""
) -> dict[int, Way]:
    """Returns the way of each child that was not killed, by its process id."""
    outputs = " ".join(f"--{option}={prefix}{name}" for option, (name, _) in OUTPUTS.items())
    # A VM that takes its options from the environment writes no empty profile beside others.
    unset = [] if gc else ["env", "-u", "NESTBOX_OPTIONS"]
    options = f"{outputs} {SWITCHES} {more} {CHOSEN_GC and f'--gc={CHOSEN_GC}'}"
    command = [*unset, BUILD / "tests/forking_host", count, options, BUSY, CHILD]
    variables = {"NESTBOX_OPTIONS": f"--gc={gc}"} if gc else None  # For all of its VMs.
    lines = run_command(command, cwd=folder, env=variables).stdout.splitlines()
    return {int(pid): Way(int(way)) for pid, way in map(str.split, lines)}


def assert_whole(folder: Path, prefix: str) -> set[int]:
    """Returns the ids of the processes that have written in the trace."""
    for name, read_file in OUTPUTS.values():
        read_file(folder / f"{prefix}{name}")
    return {event["pid"] for event in read.read_trace(folder / f"{prefix}trace.json")}


@pytest.mark.parametrize("gc", ["concurrent", "concurrent --gc-threads=2", "boehm"])
def test_200_children_of_a_busy_host_end_and_spare_its_files(tmp_path: Path, gc: str) -> None:
    children = fork_host(tmp_path, 200, "", gc=gc)
    assert len(children) == 200  # Each that is killed is made up for by a grandchild.
    [parent] = assert_whole(tmp_path, "")
    assert parent not in children
    assert "in the child" not in (tmp_path / "trace.json").read_text()
    makers = [f".{pid}." for pid, way in children.items() if way == Way.MAKE_OWN]
    allowed = {
        name.replace(".", mark, 1) for name, _ in OUTPUTS.values() for mark in [".", *makers]
    }
    # Where NESTBOX_OPTIONS has served several VMs, one that got no sample leaves no profile.
    required = {name for name in allowed if not name.endswith(".pb.gz")}
    assert required <= {path.name for path in tmp_path.iterdir()} <= allowed


def test_children_carry_on_with_a_cycle_that_workers_were_marking(tmp_path: Path) -> None:
    kept = "var Kept = (0...1e5).map {|i| [i] }.toList"
    check = """
    for (i in 0...2e5) Kept.swap(i % 1e5, Kept[i % 1e5][0] + [].count)
    for (i in 1..300) List.filled(3000, i)
    for (i in 0...1e5) if (Kept[i][0] != i) Fiber.abort("lost")"""
    command = [BUILD / "tests/forking_host", 2 * len(Way), "", kept + BUSY, check + CHILD]
    run_command(command, cwd=tmp_path, env={"NESTBOX_OPTIONS": "--gc=concurrent --gc-threads=2"})


def test_with_percent_p_each_child_that_uses_a_vm_has_its_own_files(tmp_path: Path) -> None:
    for pid, way in fork_host(tmp_path, len(Way), "%p.", "--trace-methods").items():
        if way == Way.IGNORE:
            assert list(tmp_path.glob(f"{pid}.*")) == []
            continue
        assert assert_whole(tmp_path, f"{pid}.") == {pid}
        trace = (tmp_path / f"{pid}.trace.json").read_text()
        assert ("in the child" in trace) == (way not in (Way.FREE, Way.MAKE_OWN))
        assert '"short"' not in trace


def test_a_childs_own_vm_takes_no_name_that_its_parent_may(tmp_path: Path) -> None:
    command = [BUILD / "tests/forking_host", len(Way), "", BUSY, CHILD]
    result = run_command(command, cwd=tmp_path, env={"NESTBOX_OPTIONS": "--gc-log=g.log"})
    [maker] = [line.split()[0] for line in result.stdout.splitlines() if line.endswith(" 4")]
    assert read.read_gc_log(next(tmp_path.glob(f"g.{maker}.*.log"))).collections


FORK = """
import "ffi" for Buffer, Library
import "thread" for Thread
var Fork = Library.process.function("fork", "int()")
var Wait = Library.process.function("wait", "int(void*)")
var InChild = Fn.new {|work|
  System.write("once ")
  if (Fork.call() == 0) return work.call()
  var status = Buffer.new(4)
  Wait.call(status)
  System.print("status %(status.read("int", 0))")
}
"""


@pytest.mark.parametrize("where", ["{}", "Thread.start {{ {} }}"], ids=["main", "thread"])
def test_a_script_may_fork(tmp_path: Path, where: str) -> None:
    source = FORK + where.format('InChild.call { System.gc() || System.print("child") }')
    result = run("--trace=%p.json", "--gc-log=g.log", write_script(tmp_path, source), cwd=tmp_path)
    assert sorted(result.stdout.split()) == ["0", "child", "once", "status"]
    assert len([read.read_trace(path) for path in tmp_path.glob("*.json")]) == 2
    assert read.read_gc_log(tmp_path / "g.log").collections == []

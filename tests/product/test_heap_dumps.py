"""Heap dumps: the ways in, what goes into one, and what a failure leaves behind."""

import gzip
import json
import os
import re
import select
import signal
import socket
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pytest
from harness import (
    BUILD,
    NESTBOX,
    ROOT,
    TIMEOUT_S,
    Process,
    environment,
    run,
    run_command,
    start,
    write_script,
)
from whole_files import read_heap_dump

PRELUDE = """
import "debug" for Debug, GlobalRef, WeakRef
class Item {
  construct new(tag) { _tag = tag }
}
"""
# Its dump is much larger than a pipe.
MANY = "var items = (1..100000).map {|i| Item.new(i) }.toList\n"

both_ways = pytest.mark.parametrize("way", [[], ["--heap-dump-snapshot"]], ids=["plain", "fork"])


def script(folder: Path, source: str) -> Path:
    return write_script(folder, PRELUDE + source)


def counts(dump: Path) -> dict[str, int]:
    return {row["name"]: row["count"] for row in read_heap_dump(dump)["classes"]}


def dump_at_end(folder: Path, source: str, status: int = 0) -> Path:
    run("--heap-dump=a.hprof", script(folder, source), cwd=folder, status=status)
    return folder / "a.hprof"


def instances(dump: Path, name: str) -> list[dict[str, Any]]:
    return read_heap_dump(dump, "--class", name, "--top", "100")["instances"]["largest"]


def fields(instance: dict[str, Any]) -> list[tuple[str, str]]:
    return [(field["name"], field["value"]) for field in instance["fields"]]


def paths_by_tag(dump: Path) -> dict[str, str]:
    return {
        fields(item)[0][1].strip('"'): item["path"]["text"].removesuffix(" -> Item")
        for item in instances(dump, "Item")
    }


# The ways in


@both_ways
def test_flag_writes_a_private_file_and_says_so(tmp_path: Path, way: list[str]) -> None:
    result = run(*way, "--heap-dump=a.hprof", script(tmp_path, MANY), cwd=tmp_path)
    assert result.stderr == "nestbox: wrote a heap dump; open it with: nestbox heap a.hprof\n"
    assert stat.S_IMODE((tmp_path / "a.hprof").stat().st_mode) == 0o600
    assert counts(tmp_path / "a.hprof")["main.Item"] == 100000


@both_ways
def test_gz_compresses(tmp_path: Path, way: list[str]) -> None:
    source = MANY + 'System.print(Debug.dumpHeap("a.hprof.gz"))'
    size = int(run(*way, script(tmp_path, source), cwd=tmp_path).stdout)
    packed = (tmp_path / "a.hprof.gz").read_bytes()
    assert len(gzip.decompress(packed)) == size > 2 * len(packed)
    assert counts(tmp_path / "a.hprof.gz")["main.Item"] == 100000


@both_ways
def test_goes_down_a_socket_that_stays_open(tmp_path: Path, way: list[str]) -> None:
    ours, theirs = socket.socketpair()
    ours.settimeout(TIMEOUT_S)
    theirs.setblocking(False)
    fd = theirs.fileno()
    path = script(tmp_path, f"{MANY}for (i in 1..2) System.print(Debug.dumpHeap({fd}))")
    command = [NESTBOX, *way, path]
    with (
        ours,
        subprocess.Popen(command, pass_fds=[fd], stdout=subprocess.PIPE, env=environment()) as vm,
    ):
        theirs.close()
        data = b"".join(iter(lambda: ours.recv(1 << 20), b""))
        first, second = map(int, vm.communicate()[0].split())
    assert len(data) == first + second
    (tmp_path / "a.hprof").write_bytes(data[first:])
    assert counts(tmp_path / "a.hprof")["main.Item"] == 100000


def test_on_stdout_it_follows_what_was_printed(tmp_path: Path) -> None:
    result = run(script(tmp_path, 'System.print("before")\nDebug.dumpHeap(1)'))
    assert result.stdout.startswith("before\nJAVA PROFILE 1.0.2\0")


def test_after_an_error_the_failed_frames_are_there(tmp_path: Path) -> None:
    source = """
    class Job {
      static run(item) { item.missing }
    }
    Job.run(Item.new("argument"))
    """
    assert paths_by_tag(dump_at_end(tmp_path, source, status=70)) == {
        "argument": 'local in Job.run(_) (main.wren:7) on thread "main"'
    }


# What goes into a dump


def test_a_small_dump_has_only_the_scripts_objects(tmp_path: Path) -> None:
    dump = dump_at_end(tmp_path, 'var kept = [Item.new("a"), {}]\nItem.new("dropped")')
    # The thread's name is the other string.
    assert counts(dump) == {
        "main.Item": 1,
        "List": 1,
        "Map": 1,
        "String": 2,
        "Thread": 1,
        "Bool": 2,
    }


def test_every_kind_of_holder_is_named(tmp_path: Path) -> None:
    source = """
    class Registry {
      static keep(item) { __kept = item }
    }
    var variable = Item.new("variable")
    Registry.keep(Item.new("static"))
    var list = [1, Item.new("element")]
    var map = {"gone": Item.new("removed"), "né": Item.new("value"), 4.5: Item.new("number")}
    map.remove("gone")
    var copied = Fn.new {|copy| Fn.new { copy } }.call(Item.new("copy"))
    var shared = Fn.new {|cell| Fn.new { cell = null } }.call(Item.new("cell"))
    var parked = Fiber.new {|local| Fiber.yield() }
    parked.call(Item.new("parked"))
    var failed = Fiber.new { Fiber.abort(Item.new("error")) }
    failed.try()
    var handle = GlobalRef.new(Item.new("handle"))
    var weak = WeakRef.new(Item.new("weak"))
    var hidden = Fn.new {
      class Local {
        static keep(item) {
          __kept = item
          return Fn.new { __kept }
        }
      }
      return Local.keep(Item.new("behind code"))
    }.call()
    """
    paths = paths_by_tag(dump_at_end(tmp_path, source))
    assert re.fullmatch(r"main\.parked -> slot \d+", paths.pop("parked"))
    assert paths == {
        "variable": "main.variable",
        "static": "main.Registry -> __kept",
        "element": "main.list -> [1]",
        "value": 'main.map -> ["né"]',
        "number": "main.map -> [4.5]",
        "copy": "main.copied -> captured copy",
        "cell": "main.shared -> captured cell",
        "error": "main.failed -> error",
        "handle": "host handle",
        "behind code": "main.Local -> __kept",
    }


def test_fields_are_own_first_and_show_their_values(tmp_path: Path) -> None:
    source = """
    class Middle is Item {}
    class Leaf is Middle {
      construct new(mixed) {
        _tag = -0.5
        _mixed = mixed
      }
    }
    var all = [7, true, null, "a\\xffb 😀", 1...3, Leaf, Leaf.type, Num]
    all = all.map {|value| Leaf.new(value) }.toList
    """
    found = [fields(leaf) for leaf in instances(dump_at_end(tmp_path, source), "Leaf")]
    values = ["7", "true", "null", '"a\ufffdb 😀"', "1...3"]
    values += ["class main.Leaf", "class main.Leaf metaclass", "class Num"]
    assert sorted(found) == sorted(
        [("_tag", "-0.5"), ("_mixed", value), ("_tag", "null")] for value in values
    )


def test_classes_of_one_name_stay_apart(tmp_path: Path) -> None:
    source = """
    var all = (1..3).map {|count|
      class Twin {
        construct new() {}
      }
      return (1..count).map { Twin.new() }.toList
    }.toList
    """
    twins = {k: v for k, v in counts(dump_at_end(tmp_path, source)).items() if "Twin" in k}
    assert sorted(twins) == ["main.Twin", "main.Twin$2", "main.Twin$3"]
    assert sorted(twins.values()) == [1, 2, 3]


def test_a_module_may_have_more_variables_than_a_class_can(tmp_path: Path) -> None:
    source = "".join(f"var v{i} = {i}\n" for i in range(40000)) + 'var last = Item.new("last")'
    assert paths_by_tag(dump_at_end(tmp_path, source)) == {"last": "main.last"}


def test_long_chains_and_deep_stacks_need_no_recursion(tmp_path: Path) -> None:
    source = """
    var chain = null
    for (i in 1..500000) chain = Item.new(chain)
    class Deep {
      static go(n, item) { n == 0 ? Debug.dumpHeap("a.hprof") : go(n - 1, Item.new(n)) }
    }
    Deep.go(20000, null)
    System.print(Debug.countInstances(Item))
    """
    assert run(script(tmp_path, source), cwd=tmp_path).stdout == "500000\n"
    assert counts(tmp_path / "a.hprof")["main.Item"] == 520000


@both_ways
def test_threads_that_race_give_whole_dumps(tmp_path: Path, way: list[str]) -> None:
    # glibc takes malloc's locks around a fork. The ASan of GCC 12 and Clang 14 does not, and offers
    # no way to, so a child hangs if a thread was in malloc. Suspended threads are not, but one that
    # starts, ends or writes a dump may be. So there these wait their turn, and all the rest races.
    takes_turns = bool(way) and BUILD.name == "asan"
    source = (
        f"var takesTurns = {json.dumps(takes_turns)}"
        + """
    import "thread" for Channel, Monitor, Thread
    var turn = Monitor.new()
    var arrived = Channel.new(3)
    var leave = Channel.new(1)
    var stop = false
    var list = []
    var map = {}
    var workers = (1..3).map {|id|
      return Thread.start {
        var own = Item.new("own")
        var n = 0
        arrived.send(id)
        while (!stop) {
          Fiber.new {
            list.add([n = n + 1, "%(n)"])
            if (list.count > 300) list.clear()
            map[n % 97] = [n]
            GlobalRef.new([map.remove(n % 89)]).delete()
          }.try()
        }
        var dump = Fn.new { Debug.dumpHeap("own%(id).hprof") }
        takesTurns ? turn.synchronize(dump) : dump.call()
        arrived.send(id)
        if (takesTurns) leave.receive()
      }
    }.toList
    for (worker in workers) arrived.receive()
    for (i in 1..5) Debug.dumpHeap("main%(i).hprof")
    stop = true
    for (worker in workers) arrived.receive()
    leave.close()
    for (worker in workers) worker.join()
    """
    )
    run(*way, script(tmp_path, source), cwd=tmp_path)
    dumps = list(tmp_path.glob("*.hprof"))
    assert len(dumps) == 8
    for dump in dumps:
        assert counts(dump).get("main.Item", 0) >= dump.name.startswith("own")


# Failures


@both_ways
@pytest.mark.parametrize(
    ("target", "message"),
    [
        ('"no/a.hprof"', "no/a.hprof: No such file or directory"),
        ('"."', ".: Is a directory"),
        ('"/dev/full"', "/dev/full: No space left on device"),
        ("987", "descriptor 987: Bad file descriptor"),
    ],
)
def test_failure_is_catchable(tmp_path: Path, way: list[str], target: str, message: str) -> None:
    source = f"""{MANY}
    import "thread" for Thread
    System.print(Fiber.new {{ Debug.dumpHeap({target}) }}.try())
    Thread.start {{ System.print("threads run") }}.join()
    """
    error, after = run(*way, script(tmp_path, source), cwd=tmp_path).stdout.splitlines()
    assert message in error
    assert after == "threads run"


@both_ways
def test_failure_midway_keeps_the_earlier_file(tmp_path: Path, way: list[str]) -> None:
    path = script(tmp_path, MANY)
    (tmp_path / "a.hprof").write_text("earlier")
    limited = ["prlimit", "--fsize=500000", NESTBOX, *way, "--heap-dump=a.hprof", path]
    result = run_command(limited, cwd=tmp_path, status=74)
    assert result.stderr == "nestbox: cannot write a.hprof: File too large\n"
    assert sorted(os.listdir(tmp_path)) == ["a.hprof", "main.wren"]
    assert (tmp_path / "a.hprof").read_text() == "earlier"


# Snapshots. Nobody reads the named pipe at first, which holds the dump at its start.

STALLED = """
import "io" for Stdin, Stdout
import "thread" for Thread
var dumper = Thread.start {
  var result = Fiber.new { Debug.dumpHeap("pipe") }.try()
  System.print(result is Num ? "dumped" : result)
}
Stdin.readLine()
items.clear()
System.gc()
System.print("cleared")
Stdout.flush()
dumper.join()
"""


@contextmanager
def stalled_snapshot(folder: Path) -> Iterator[tuple[Process, BinaryIO]]:
    """Give the VM and the pipe, once the dump has begun to arrive."""
    os.mkfifo(folder / "pipe")
    path = script(folder, MANY + STALLED)
    with (
        open(os.open(folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe,
        start("--heap-dump-snapshot", "--gc-log", path, cwd=folder) as process,
    ):
        assert select.select([pipe], [], [], TIMEOUT_S)[0]
        os.set_blocking(pipe.fileno(), True)
        yield process, pipe


def test_threads_run_on_while_a_snapshot_is_written(tmp_path: Path) -> None:
    with stalled_snapshot(tmp_path) as (process, pipe):
        process.send("\n")
        process.wait_for_line("cleared")
        (tmp_path / "a.hprof").write_bytes(pipe.read())
        result = process.finish()
    assert result.stdout == "cleared\ndumped\n"
    assert re.search(r"Heap dump: .*Fork .*Write heap dump .*\(concurrent\)", result.stderr, re.S)
    assert counts(tmp_path / "a.hprof")["main.Item"] == 100000


def children_of(pid: int) -> list[int]:
    words = ["ps", "-o", "pid=", "--ppid", str(pid)]
    return [int(child) for child in run_command(words).stdout.split()]


def test_death_of_the_snapshots_process_is_reported(tmp_path: Path) -> None:
    with stalled_snapshot(tmp_path) as (process, pipe):
        [child] = children_of(process.pid)
        os.kill(child, signal.SIGKILL)
        pipe.read()
        process.send("\n")
        assert "to pipe: the snapshot's process ended early (Killed)" in process.finish().stdout


# The manual


def test_the_walk_through_shows_real_output(tmp_path: Path) -> None:
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    manual = (ROOT / "docs/heap-dumps.md").read_text(encoding="utf-8")
    sessions = re.findall(r"^\$ nestbox (.*)\n((?:(?!\$ |```).*\n)*)", manual, re.M)
    assert len(sessions) >= 3
    for arguments, shown in sessions:
        result = run(*arguments.split(), cwd=tmp_path)
        lines = (result.stdout + result.stderr).splitlines()
        assert [line for line in shown.splitlines() if line != "..." and line not in lines] == []


def test_the_walk_throughs_fix_ends_the_leak(tmp_path: Path) -> None:
    source = (ROOT / "examples/leaky_sessions.wren").read_text(encoding="utf-8")
    fixed = source.replace('on("notice", listener)', 'on("notice", _listener = listener)')
    fixed = fixed.replace('off("notice", listener)', 'off("notice", _listener)')
    assert counts(dump_at_end(tmp_path, source))["main.Session"] == 2000
    assert "main.Session" not in counts(dump_at_end(tmp_path, fixed))

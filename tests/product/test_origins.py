"""Where live objects were made, the heap's peak, native bytes, and dumps in hard times."""

import json
import re
import signal
from pathlib import Path
from typing import Any

import pytest
from harness import BUILD, NESTBOX, run, run_command, start, write_script
from planted_leaks import FRAMES, HOLDERS, line_of, run_in_host, run_leak
from profile_support import read_folded
from whole_files import read_heap_dump, read_pprof

COLLECTORS = pytest.mark.parametrize("gc", ["--gc=boehm", "--gc=concurrent"])
PEAK = ["--heap-dump=h.hprof", "--heap-dump-at=peak"]
MB = 1 << 20


def lines_of(origin: dict[str, Any]) -> list[int]:
    return [frame["line"] for frame in origin["frames"]]


def count_of(report: dict[str, Any], name: str) -> int:
    return sum(row["count"] for row in report["classes"] if row["name"].endswith(name))


# Where it was made


@COLLECTORS
@pytest.mark.parametrize("in_host", [False, True], ids=["script", "frame loop"])
@pytest.mark.parametrize("kind", HOLDERS)
def test_one_command_names_the_holder_and_the_line(
    tmp_path: Path, kind: str, in_host: bool, gc: str
) -> None:
    run_leak(tmp_path, kind, gc, *PEAK, in_host=in_host)
    text = run("heap", tmp_path / "h.hprof").stdout.split("Leak suspects")[1]
    assert HOLDERS[kind] in text
    assert f"leaks.wren:{line_of(kind)} in " in text
    assert f"leaks.wren:{line_of('garbage')} " not in text
    if kind == "fibers":
        assert re.search(
            rf"Fiber of Through\S+, parked in \S+ \(leaks.wren:{line_of('parked')}\)", text
        )


@pytest.mark.parametrize(
    "flag", ["--alloc-profile=a.folded", "--record=r.jfr", "--heap-origins=on"]
)
@pytest.mark.parametrize("how", ["--gc=boehm", "--gc=concurrent", "--heap-dump-snapshot"])
def test_whatever_samples_allocations_gives_origins(tmp_path: Path, flag: str, how: str) -> None:
    source = "var kept = []\nfor (i in 1..60000) {\n  kept.add([i])\n  [i]\n}"
    run(flag, how, "--heap-dump=h.hprof", write_script(tmp_path, source), cwd=tmp_path)
    origins = read_heap_dump(tmp_path / "h.hprof")["suspects"][0]["origins"]
    assert {line for origin in origins for line in lines_of(origin)} == {3}


@pytest.mark.parametrize("flags", [[], ["--alloc-profile=a.folded", "--heap-origins=off"]])
def test_a_dump_without_origins_says_how_to_get_them(tmp_path: Path, flags: list[str]) -> None:
    run_leak(tmp_path, "map", "--heap-dump=h.hprof", *flags)
    text = run("heap", tmp_path / "h.hprof").stdout
    assert "--heap-origins=on" in text and "made at" not in text


DEEP_HELPERS = """
    import "debug" for Debug
    class Node {
      construct new() {}
      static a() { Node.new() }
      static b() { a() }
      static c() { b() }
      static d() { c() }
      static keep() { d() }
      static drop() { d() }
      static grow(list, count) {
        for (i in 1..count) {
          list.add(keep())
          for (j in 1..10) drop()
        }
      }
    }
    var kept = []
    Node.grow(kept, 1000)
    Debug.dumpHeap("early.hprof")
    Node.grow(kept, 50000)
    Debug.dumpHeap("late.hprof")
"""


def test_callers_go_as_far_as_tells_a_leak_from_garbage(tmp_path: Path) -> None:
    run("--heap-origins=on", write_script(tmp_path, DEEP_HELPERS), cwd=tmp_path)
    late = read_heap_dump(tmp_path / "late.hprof", "--diff", str(tmp_path / "early.hprof"))
    grown = next(row for row in late["diff"]["classes"] if row["name"] == "main.Node")
    for origin in late["suspects"][0]["origins"][0], grown["origins"][0]:
        assert lines_of(origin)[:5] == [4, 5, 6, 7, 8]
        assert origin["bytes"] == pytest.approx(51000 * 16, rel=0.4)
    assert len(late["suspects"][0]["origins"][0]["frames"]) == 5
    text = run("heap", "late.hprof", "--diff", "early.hprof", cwd=tmp_path).stdout
    assert "from    main.wren:8 in Node.keep()" in text


def test_a_diff_tells_where_the_growth_was_made(tmp_path: Path) -> None:
    source = """
        import "debug" for Debug
        var level = (1..100000).map {|i| "tile %(i)" }.toList
        Debug.dumpHeap("early.hprof")
        var log = (1..20000).map {|i| "line %(i)" }.toList
        Debug.dumpHeap("late.hprof")
    """
    run("--heap-origins=on", write_script(tmp_path, source), cwd=tmp_path)
    late = read_heap_dump(tmp_path / "late.hprof", "--diff", str(tmp_path / "early.hprof"))
    strings = next(row for row in late["diff"]["classes"] if row["name"] == "String")
    assert [lines_of(origin)[0] for origin in strings["origins"]] == [4]


def test_a_recording_that_forgets_old_stacks_keeps_the_live_ones(tmp_path: Path) -> None:
    source = """
        import "meta" for Meta
        var kept = (1..100000).map {|i| [i] }.toList
        for (i in 1..2500) Meta.eval("List.filled(20000, %(i))")
    """
    run("--record=r.jfr", "--heap-dump=h.hprof", write_script(tmp_path, source), cwd=tmp_path)
    assert lines_of(read_heap_dump(tmp_path / "h.hprof")["suspects"][0]["origins"][0])[0] == 2
    assert (tmp_path / "h.hprof").read_bytes().count(b"(script)@eval") < 1100


def test_a_list_of_numbers_tells_where_it_grew(tmp_path: Path) -> None:
    source = "var log = []\nfor (i in 1..100000) log.add(i)"
    run("--heap-origins=on", "--heap-dump=h.hprof", write_script(tmp_path, source), cwd=tmp_path)
    assert lines_of(read_heap_dump(tmp_path / "h.hprof")["suspects"][0]["origins"][0]) == [2]


@COLLECTORS
def test_the_table_gives_what_is_live_by_stack(tmp_path: Path, gc: str) -> None:
    live = run_leak(tmp_path, "map", gc, "--alloc-profile").stderr.split("Still live")[1]
    rows = re.findall(r"([\d,]+)  Event at leaks.wren:\d+, from leaks.wren:(\d+)", live)
    assert [int(line) for _, line in rows] == [line_of("map")]
    assert int(rows[0][0].replace(",", "")) == pytest.approx(FRAMES, rel=0.4)


def test_a_profiles_file_has_live_values_and_the_same_default(tmp_path: Path) -> None:
    run_leak(tmp_path, "map", "--alloc-profile=a.pb.gz")
    assert {b"inuse_objects", b"inuse_space"} < set(read_pprof(tmp_path / "a.pb.gz")[6])
    garbage = "Garbage.make(_)"
    assert garbage in run("profile", tmp_path / "a.pb.gz").stdout
    live = run("profile", tmp_path / "a.pb.gz", "--sample", "inuse_space").stdout
    assert garbage not in live and f"leaks.wren:{line_of('map')} " in live


@COLLECTORS
def test_each_round_has_what_the_last_collection_left(tmp_path: Path, gc: str) -> None:
    source = """
        import "timer" for Timer
        var kept = (1..50000).map {|i| [i] }.toList
        for (i in 1..50000) [i]
        System.gc()
        for (i in 1..5000) [i]
        while (true) Timer.sleep(1000)
    """
    flags = [gc, "--alloc-profile=a.pb.gz", "--profile-duration=20ms"]
    with start(*flags, write_script(tmp_path, source), cwd=tmp_path) as process:
        for _ in range(20000):
            result = run("profile", tmp_path / "a.pb.gz", status=None)
            if "main.wren:5 " in result.stdout:
                break
        process.send_signal(signal.SIGKILL)
        process.finish()
    live = run("profile", tmp_path / "a.pb.gz", "--sample", "inuse_space").stdout
    assert "main.wren:2 " in live and "main.wren:5 " not in live


def test_compiling_the_main_script_is_named(tmp_path: Path) -> None:
    source = "".join(f'var f{n} = Fn.new {{ "text {n}" }}\n' for n in range(2000))
    run("--alloc-profile=a.folded", write_script(tmp_path, source), cwd=tmp_path)
    text = str(read_folded(tmp_path / "a.folded"))
    assert "[compiler]" in text and "[unknown]" not in text


# The peak

RISE_AND_FALL = """
    class Program {
      static main() {
        var seen = []
        for (i in 1..COUNT) seen.add("line %(i)")
      }
    }
    for (i in 1..300000) [i]
    Program.main()
    for (i in 1..300000) [i]
"""


@COLLECTORS
@pytest.mark.parametrize("count", [30000, 70000, 110000, 200000])
def test_the_peak_is_within_its_margin(tmp_path: Path, count: int, gc: str) -> None:
    script = write_script(tmp_path, RISE_AND_FALL.replace("COUNT", str(count)))
    notice = run(gc, *PEAK, script, cwd=tmp_path).stderr
    stated = re.search(r"at (\d+)% or more of its largest size", notice)
    report = read_heap_dump(tmp_path / "h.hprof")
    dumped, most = (n * 32 + 8 * (1 << n.bit_length()) for n in (count_of(report, "String"), count))
    assert int(stated[1]) <= 100 * dumped / most + 1 if stated else "been missed" in notice
    assert dumped > 5 / 8 * most - MB / 2
    assert "local in Program.main()" in report["suspects"][0]["path"]["text"]
    assert lines_of(report["suspects"][0]["origins"][0])[0] == 4


def test_dumps_are_few_where_they_would_be_most_of_the_work(tmp_path: Path) -> None:
    source = "var seen = []\nfor (i in 1..100000) seen.add([i])"
    run(*PEAK, "--trace=t.json", write_script(tmp_path, source), cwd=tmp_path)
    events = json.loads((tmp_path / "t.json").read_text())
    dumps = [e for e in events if e.get("name") == "Heap dump" and e["ph"] == "B"]
    assert 4 <= len(dumps) <= 11


def test_the_notice_gives_a_share_only_if_it_knows_one(tmp_path: Path) -> None:
    script = write_script(tmp_path, "var big = List.filled(2e6, 0)")
    assert re.search(r"at (9\d|100)% or more", run(*PEAK, script, cwd=tmp_path).stderr)
    script = write_script(tmp_path, "for (i in 1..100000) [i]")
    assert "may have been missed" in run(*PEAK, script, cwd=tmp_path).stderr


def test_a_heap_that_is_largest_at_the_end_is_dumped_then(tmp_path: Path) -> None:
    run_leak(tmp_path, "map", *PEAK)
    assert count_of(read_heap_dump(tmp_path / "h.hprof"), "Event") == FRAMES


@COLLECTORS
def test_threads_may_be_looking_for_the_peak_as_the_script_exits(tmp_path: Path, gc: str) -> None:
    source = """
        import "debug" for Debug
        import "os" for Process
        import "thread" for Thread
        for (i in 1..3) Thread.start {
          var seen = []
          while (true) seen.add([i])
        }
        while (Debug.heapStats["usedBytes"] < 6e6) Thread.sleep(0.1)
        Process.exit(0)
    """
    run(gc, *PEAK, write_script(tmp_path, source), cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["h.hprof", "main.wren"]
    assert count_of(read_heap_dump(tmp_path / "h.hprof"), "List") > 20000


def test_a_pipe_gets_one_dump(tmp_path: Path) -> None:
    script = write_script(tmp_path, RISE_AND_FALL.replace("COUNT", "50000"))
    command = '"$0" --heap-dump=/dev/stdout --heap-dump-at=peak "$1" | cat >h.hprof'
    run_command(["sh", "-c", command, NESTBOX, script], cwd=tmp_path)
    assert (tmp_path / "h.hprof").read_bytes().count(b"JAVA PROFILE") == 1
    assert count_of(read_heap_dump(tmp_path / "h.hprof"), "String") > 30000


def test_the_peak_needs_a_file(tmp_path: Path) -> None:
    result = run("--heap-dump-at=peak", write_script(tmp_path, ""), status=64)
    assert "--heap-dump-at=peak needs --heap-dump=FILE" in result.stderr


# Native bytes

TEXTURES = """
    foreign class Texture {
      construct new() {}
      foreign static declare(object, bytes)
    }
    class Game {
      static start(kind) {
        __kind = kind
        __kept = []
        if (kind == "large heap") __kept = (1..300000).map {|i| [i] }.toList
        if (kind == "list") Texture.declare([], 1)
        if (kind == "absurd") Texture.declare(Texture.new(), 1e18)
      }
      static frame(number) {
        var texture = Texture.new()
        if (__kind == "kept" || __kind == "shrunk") __kept.add(texture)
        if (__kind == "shrunk") Texture.declare(texture, 1000)
      }
    }
"""


@COLLECTORS
def test_native_bytes_count_in_a_dump(tmp_path: Path, gc: str) -> None:
    script = write_script(tmp_path, TEXTURES)
    run_in_host(tmp_path, script, "kept", 100, gc, "--heap-dump=h.hprof", "--heap-origins=on")
    suspect = read_heap_dump(tmp_path / "h.hprof")["suspects"][0]
    assert suspect["bytes"] // MB == 100 and "__kept" in suspect["path"]["text"]
    assert 14 in lines_of(suspect["origins"][0])

    run_in_host(tmp_path, script, "shrunk", 100, gc, "--heap-dump=h.hprof")
    classes = read_heap_dump(tmp_path / "h.hprof")["classes"]
    assert next(row for row in classes if "Texture" in row["name"])["shallow"] // 100 < 1100


@COLLECTORS
@pytest.mark.parametrize("kind", ["dropped", "large heap"])
def test_native_bytes_bring_collections(tmp_path: Path, kind: str, gc: str) -> None:
    result = run_in_host(tmp_path, write_script(tmp_path, TEXTURES), kind, 2000, gc, "--gc-log")
    assert int(result.stdout) < 500
    assert "Native memory" in result.stderr


@pytest.mark.parametrize(
    ("kind", "cause"), [("list", "a foreign object"), ("absurd", "more than a process can have")]
)
def test_wrong_native_bytes_are_an_error(tmp_path: Path, kind: str, cause: str) -> None:
    result = run_in_host(tmp_path, write_script(tmp_path, TEXTURES), kind, 1, status=70)
    assert "nestboxSetSlotNativeBytes" in result.stdout and cause in result.stdout


# When it is needed most

FILL = """
    import "debug" for Debug
    var kept = []
    System.print(Fiber.new {
      while (true) kept.add(List.filled(100, 0))
    }.try())
"""
ASKING = {
    "flag": ("--heap-dump-on-oom=h.hprof", ""),
    "snapshot": ("--heap-dump-snapshot --heap-dump-on-oom=h.hprof", ""),
    "end": ("--heap-dump=h.hprof", ""),
    "script": ("", 'Debug.dumpHeap("h.hprof")'),
}
# A sanitizer's shadow memory fits under no limit.
LIMITS = (
    ["true"] if BUILD.name in {"asan", "tsan"} else ["true", "ulimit -v 130000", "ulimit -d 60000"]
)


@COLLECTORS
@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("asking", ASKING)
def test_a_full_heap_is_dumped(tmp_path: Path, asking: str, limit: str, gc: str) -> None:
    flags, code = ASKING[asking]
    if limit == "true":
        flags += " --max-heap=8M"
    script = write_script(tmp_path, FILL + "    " + code)
    command = ["sh", "-c", f'{limit}; exec "$0" {gc} {flags} "$1"', NESTBOX, script]
    assert run_command(command, cwd=tmp_path).stdout == "Out of memory.\n"
    assert count_of(read_heap_dump(tmp_path / "h.hprof"), "List") > 5000


# Around the size at which the heap task starts, each limit leaves it another remainder.
@pytest.mark.skipif(len(LIMITS) == 1, reason="A sanitizer fits under no limit")
def test_a_daemon_may_start_on_a_full_heap(tmp_path: Path) -> None:
    script = write_script(tmp_path, FILL)
    flags = "--gc=boehm --heap-dump-snapshot --heap-dump-on-oom=h.hprof"
    for limit_kb in range(100_000, 140_000, 3700):
        command = ["sh", "-c", f'ulimit -d {limit_kb}; exec "$0" {flags} "$1"', NESTBOX, script]
        assert run_command(command, cwd=tmp_path).stdout == "Out of memory.\n"


@COLLECTORS
@pytest.mark.parametrize("ending", ["", 'Fiber.abort("stop")', "Process.exit(0)"])
def test_shutdown_waits_for_a_snapshot(tmp_path: Path, ending: str, gc: str) -> None:
    source = f"""
        import "debug" for Debug
        import "io" for Directory
        import "os" for Process
        import "thread" for Thread
        var kept = (1..200000).map {{|i| [i] }}.toList
        Thread.daemon("dumper") {{ Debug.dumpHeap("h.hprof") }}
        while (Directory.list(".").count == 1) Thread.sleep(0.1)
        {ending}
    """
    script = write_script(tmp_path, source)
    run(gc, "--heap-dump-snapshot", script, cwd=tmp_path, status=70 if "abort" in ending else 0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["h.hprof", "main.wren"]
    assert count_of(read_heap_dump(tmp_path / "h.hprof"), "List") > 200000


def test_two_threads_run_out_of_memory_during_a_snapshot(tmp_path: Path) -> None:
    source = """
        import "thread" for Thread
        import "debug" for Debug
        var data = []
        Thread.start {
          while (true) data.add([1, 2, 3, 4])
        }
        while (Debug.heapStats["usedBytes"] < 8e6) Thread.sleep(1)
        while (true) data.add([1, 2, 3, 4])
    """
    flags = ["--max-heap=16M", "--heap-dump-snapshot", "--heap-dump-on-oom=h.hprof"]
    run(*flags, write_script(tmp_path, source), cwd=tmp_path, status=70)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["h.hprof", "main.wren"]
    read_heap_dump(tmp_path / "h.hprof")


@pytest.mark.skipif(len(LIMITS) == 1, reason="a sanitizer's shadow memory fits under no limit")
def test_a_report_with_no_room_for_the_last_dump_has_an_earlier_one(tmp_path: Path) -> None:
    # Beside a null, each number gets a box, so a dump is five times as large as the heap.
    source = "var kept = []\nwhile (true) kept.add(List.filled(100, 0) + [null])"
    script = write_script(tmp_path, source)
    command = ["sh", "-c", 'ulimit -v 200000; exec "$0" --report=r.html "$1"', NESTBOX, script]
    notices = run_command(command, cwd=tmp_path, status=70).stderr
    assert "no summary of the heap at the end: out of memory" in notices
    assert '"peak":{"bytes":' in (tmp_path / "r.html").read_text()

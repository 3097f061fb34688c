"""The JDK's `jfr` reads what --record writes, and shows the right values."""

import os
import re
import signal
import socket
import time
from pathlib import Path
from typing import Any

import gc_logs
import pytest
from harness import run, start, write_script
from interop import jfr
from namesakes import NAMES, write_namesakes
from profile_support import ENDLESS, WORK, assert_known_order, read_folded, wait_until


def record(folder: Path, source: str, *options: str, status: int = 0) -> Path:
    run("--record=r.jfr", *options, write_script(folder, source), cwd=folder, status=status)
    return folder / "r.jfr"


def of_type(events: list[jfr.Event], name: str) -> list[jfr.Event]:
    return [event for event in events if event["type"] == name]


@pytest.mark.parametrize(("ending", "status"), [("", 0), ('Fiber.abort("no")', 70)])
def test_a_short_run(tmp_path: Path, ending: str, status: int) -> None:
    path = record(tmp_path, WORK + "Work.spin(0.2)\n" + ending, status=status)
    counts = jfr.summary(path).counts
    assert counts["jdk.Shutdown"] == 1
    assert counts["jdk.CPULoad"] >= 1
    assert re.search(r"Work\.sixty\(\) line: [34]", jfr.run(path, "print"))


def test_hot_methods_beside_a_profile_at_another_rate(tmp_path: Path) -> None:
    before = time.monotonic()
    path = record(tmp_path, WORK + "Work.all(200)", "--profile=p.folded")
    elapsed_ms = 1000 * (time.monotonic() - before)
    hot = jfr.hot_methods(path)
    assert_known_order({f"{name}()": count for name, count in hot.items()})

    # A sample every 10 ms of the clock, in which a busy machine may leave the thread far less.
    profiled_ms = read_folded(tmp_path / "p.folded").total() / 1000
    assert profiled_ms / 2 < 10 * hot.total() < 1.1 * elapsed_ms


def test_pauses_equal_those_of_the_gc_log(tmp_path: Path) -> None:
    source = "var kept = []\nfor (i in 0...3e6) kept = i % 1e5 == 0 ? [] : [kept]\nSystem.gc()"
    path = record(tmp_path, source, "--gc-log=gc.log")
    log = (tmp_path / "gc.log").read_text()
    logged = re.findall(r"GC\((\d+)\) (.+?): .*? pause ([\d.]+) ms", log)
    assert len(logged) > 1

    events = jfr.events(path)
    collections = {event["gcId"]: event for event in of_type(events, "jdk.GarbageCollection")}
    pauses = {event["gcId"]: event for event in of_type(events, "jdk.GCPhasePause")}
    assert list(collections) == list(pauses) == [int(number) for number, _, _ in logged]
    for number, cause, pause_ms in logged:
        collection, pause = collections[int(number)], pauses[int(number)]
        assert collection["cause"] == cause
        assert collection["eventThread"]["javaName"] == "main"
        for duration in (collection["sumOfPauses"], collection["longestPause"], pause["duration"]):
            assert jfr.nanoseconds(duration) / 1e6 == pytest.approx(float(pause_ms), abs=0.0006)

    assert {"Prepare", "World stopped", "Reclaim"} <= {
        event["name"] for event in of_type(events, "jdk.GCPhasePauseLevel1")
    }
    assert len(of_type(events, "jdk.GCHeapSummary")) == 2 * len(logged)


def test_concurrent_cycles_equal_those_of_the_gc_log(tmp_path: Path) -> None:
    source = "var kept = []\nfor (i in 0...3e6) kept = i % 1e5 == 0 ? [] : [kept]"
    events = jfr.events(record(tmp_path, source, "--gc=concurrent", "--gc-log=gc.log"))
    log = gc_logs.parse((tmp_path / "gc.log").read_text())

    def by_id(name: str) -> dict[int, Any]:
        return {event["gcId"]: event for event in of_type(events, name)}

    collections, cycles = by_id("jdk.GarbageCollection"), by_id("jdk.GCPhaseConcurrent")
    assists = by_id("wren.GCAssists")
    assert len(collections) >= len(log.collections) - 1 > 1  # The last may end after the recording.
    for logged in log.collections[: len(collections)]:
        [cycle] = [phase for phase in logged.phases if phase.name == "Concurrent cycle"]
        assert (collections[logged.id]["name"], assists[logged.id]["count"]) == (
            "concurrent",
            logged.assists,
        )
        for duration, ms in [
            (collections[logged.id]["sumOfPauses"], logged.pause_ms),
            (cycles[logged.id]["duration"], cycle.ms),
            (assists[logged.id]["sumOfAssists"], logged.assist_ms),
        ]:
            assert jfr.nanoseconds(duration) / 1e6 == pytest.approx(ms, abs=0.0006)
    assert "Mark" in {event["name"] for event in of_type(events, "jdk.GCPhaseConcurrentLevel1")}


def test_allocation_samples(tmp_path: Path) -> None:
    source = "class Point {\nconstruct new() { _x = 1 }\n}\nfor (i in 0...1e7) Point.new()"
    samples = jfr.events(record(tmp_path, source), "jdk.ObjectAllocationSample")
    points = [event for event in samples if event["objectClass"]["name"] == "Point"]
    assert sum(event["weight"] for event in points) == pytest.approx(160e6, rel=0.1)
    assert {tuple(jfr.frames(event)) for event in points} == {(("main.(script)", 4),)}


def test_threads_monitors_and_our_own_events(tmp_path: Path) -> None:
    source = """
        import "debug" for Debug, GlobalRef, Trace
        import "thread" for Monitor, Thread
        var kept = [GlobalRef.new([]), GlobalRef.new([])]
        var monitor = Monitor.new()
        var waiter
        monitor.synchronize {
          waiter = Thread.start("waiter") { monitor.synchronize {} }
          while (waiter.state != "blocked") Thread.sleep(1)
          Trace.span("nap") { Thread.sleep(20) }
        }
        waiter.join()
        Debug.dumpHeap("heap.hprof")
    """
    path = record(tmp_path, source)
    events = jfr.events(path)
    for name in ("jdk.ThreadStart", "jdk.ThreadEnd"):
        assert "waiter" in [event["thread"]["javaName"] for event in of_type(events, name)]

    [started] = [
        e for e in of_type(events, "jdk.ThreadStart") if e["thread"]["javaName"] == "waiter"
    ]
    assert started["parentThread"]["javaName"] == "main"
    assert ("main.(script).{6}", 7) in jfr.frames(started)

    [wait] = of_type(events, "jdk.JavaMonitorEnter")
    assert wait["eventThread"]["javaName"] == "waiter"
    assert wait["previousOwner"]["javaName"] == "main"
    assert jfr.nanoseconds(wait["duration"]) >= 20e6
    assert ("main.(script).{7}", 7) in jfr.frames(wait)

    [span] = of_type(events, "wren.Span")
    assert span["name"] == "nap"
    assert jfr.nanoseconds(span["duration"]) >= 20e6

    [dump] = of_type(events, "wren.HeapDump")
    assert dump["destination"].endswith("heap.hprof")
    assert dump["size"] == (tmp_path / "heap.hprof").stat().st_size

    counts = of_type(events, "wren.ReferenceCounts")[-1]
    assert (counts["globals"], counts["weakGlobals"]) == (2, 0)
    assert (
        sum(event["jvmUser"] + event["jvmSystem"] for event in of_type(events, "jdk.CPULoad")) > 0
    )
    assert "wren.Span {" in jfr.run(path, "print")


def test_finished_chunks_survive_a_kill_and_a_signal_adds_the_last(tmp_path: Path) -> None:
    script = write_script(tmp_path, ENDLESS)
    killed, ended = tmp_path / "killed.jfr", tmp_path / "ended.jfr"
    with start(f"--record={killed}", script) as first, start(f"--record={ended}", script) as second:
        wait_until(lambda: killed.exists() and ended.exists())
        first.send_signal(signal.SIGKILL)
        second.send_signal(signal.SIGTERM)
        assert first.finish().returncode == -signal.SIGKILL
        assert second.finish().returncode == -signal.SIGTERM

    assert jfr.summary(killed).counts["jdk.Shutdown"] == 0
    summary = jfr.summary(ended)
    assert summary.chunks >= 2
    assert summary.counts["jdk.Shutdown"] == 1
    for path in (killed, ended):
        assert jfr.hot_methods(path).most_common(1)[0][0] == "Work.sixty"
        assert "Work.sixty()" in jfr.run(path, "print")


def test_spans_however_they_end(tmp_path: Path) -> None:
    source = """
        import "debug" for Trace
        import "os" for Process
        import "thread" for Thread
        var moved = Fiber.new { Trace.span("moved") { Fiber.yield() } }
        moved.call()
        Thread.start("other") { moved.call() }.join()
        Fiber.new { Trace.span("failed") { Fiber.abort("no") } }.try()
        Fiber.new { Trace.span("left") { Fiber.yield() } }.call()
        Trace.span("exit") { Process.exit(3) }
    """
    events = jfr.events(record(tmp_path, source, status=3), "wren.Span")
    threads = {e["name"]: e["eventThread"]["javaName"] for e in events}
    assert threads == {"moved": "other", "failed": "main", "left": "main", "exit": "main"}


def test_namesakes_are_printed_apart(tmp_path: Path) -> None:
    run("--record=r.jfr", write_namesakes(tmp_path).name, cwd=tmp_path)
    shown = jfr.run(tmp_path / "r.jfr", "print", "--events", "jdk.ObjectAllocationSample")
    callers = set(re.findall(r"probe\.\(script\)\.\{1\}.*\n +(\S+)", shown))
    assert len(callers) == len(NAMES)
    assert {"a.util.Reader.scan()", "Shape.size.getter()", "Shape.size()"} < callers


def test_a_deep_stack_has_both_ends(tmp_path: Path) -> None:
    source = (
        "class D {\nstatic down(n) { n == 0 ? List.filled(1e6, 0) : down(n - 1) }\n}\nD.down(900)"
    )
    event = jfr.events(record(tmp_path, source), "jdk.ObjectAllocationSample")[-1]
    assert event["stackTrace"]["truncated"]
    assert ("nestbox.[truncated]", -1) in jfr.frames(event)
    assert jfr.frames(event)[-1] == ("main.(script)", 4)


def test_a_crash_inside_malloc(tmp_path: Path) -> None:
    source = f"""
        import "ffi" for Library
        {WORK}
        Work.spin(0.1)
        var block = Library.process.function("malloc", "size_t(size_t)").call(5000)
        Library.process.function("malloc", "size_t(size_t)").call(5000)
        var free = Library.process.function("free", "void(size_t)")
        [free.call(block), free.call(block)]
    """
    path = record(tmp_path, source, status=-signal.SIGABRT)
    assert jfr.hot_methods(path)["Work.sixty"] > 0
    [shutdown] = jfr.events(path, "jdk.Shutdown")
    assert shutdown["reason"] == "SIGABRT"
    assert jfr.frames(shutdown)[-1][0] == "main.(script)"


def test_processes_are_listed_only_if_asked_for(tmp_path: Path) -> None:
    assert jfr.summary(record(tmp_path, "")).counts["jdk.SystemProcess"] == 0
    events = jfr.events(record(tmp_path, "", "--record-processes"), "jdk.SystemProcess")
    lines = {int(event["pid"]): event["commandLine"] for event in events}
    assert (
        lines[os.getpid()] == Path("/proc/self/cmdline").read_text()[:-1].replace("\0", " ")[:4096]
    )


def test_traffic_on_the_loopback_interface(tmp_path: Path) -> None:
    source = 'import "io" for Stdout\nSystem.print("ready")\nStdout.flush()\nwhile (true) {}'
    began = time.monotonic()
    with start("--record=r.jfr", write_script(tmp_path, source), cwd=tmp_path) as vm:
        vm.wait_for_line("ready")
        with socket.socket(type=socket.SOCK_DGRAM) as own:
            own.bind(("127.0.0.1", 0))
            own.sendto(bytes(60000), own.getsockname())
        vm.send_signal(signal.SIGTERM)
        vm.finish()
    least = 8 * 60000 / (time.monotonic() - began)
    events = jfr.events(tmp_path / "r.jfr", "jdk.NetworkUtilization")
    rates = [min(e["readRate"], e["writeRate"]) for e in events if e["networkInterface"] == "lo"]
    assert max(rates) >= least
    assert "bps" in jfr.run(tmp_path / "r.jfr", "print", "--events", "jdk.NetworkUtilization")

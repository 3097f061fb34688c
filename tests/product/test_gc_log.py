"""--gc-log, and collections in the trace."""

import math
import signal
from pathlib import Path

import gc_logs
import pytest
import trace_spans
from harness import IS_CONCURRENT, ROOT, run, start, write_script

GARBAGE = """
    for (i in 1..2000) List.filled(5000, i)
    System.gc()
    System.print("done")
"""


def test_logs_each_collection_and_sums_them_up(tmp_path: Path) -> None:
    result = run("--gc-log", write_script(tmp_path, GARBAGE))
    assert result.stdout == "done\n"
    log = gc_logs.parse(result.stderr)
    first = log.collections[0].id
    assert [each.id for each in log.collections] == list(range(first, first + len(log.collections)))
    assert {each.cause for each in log.collections} == {"Allocation", "System.gc()"}
    assert any(each.after_bytes < each.before_bytes / 2 for each in log.collections)
    for each in log.collections:
        phases = {phase.name: phase.ms for phase in each.phases}
        assert each.pause_ms == phases["GC Pause"] >= each.world_stopped_ms
        assert IS_CONCURRENT or each.world_stopped_ms == phases["World stopped"]
        assert each.after_bytes <= each.heap_bytes

    pauses = sorted(each.pause_ms for each in log.collections)
    summary = log.summary
    assert summary and summary.count == len(pauses)
    assert summary.total_ms == pytest.approx(sum(pauses), abs=0.001 * len(pauses))
    assert summary.p50_ms == pytest.approx(pauses[math.ceil(len(pauses) / 2) - 1], 0.01, 0.002)
    assert summary.p99_ms == summary.longest_ms == pauses[-1]
    # The run's length is shown to the millisecond, and the share to a tenth.
    least, most = (summary.total_ms / (summary.run_s + error) / 10 for error in (0.001, -0.001))
    assert least - 0.1 <= summary.percent <= most + 0.1


@pytest.mark.parametrize(("number", "collector"), [(1, "boehm"), (2, "concurrent")])
def test_the_manual_shows_the_real_phases(tmp_path: Path, number: int, collector: str) -> None:
    example = (ROOT / "docs/gc.md").read_text().split("```text\n")[number].split("```")[0]
    shown = gc_logs.parse(example)
    real = gc_logs.parse(
        run(f"--gc={collector}", "--gc-log", write_script(tmp_path, GARBAGE)).stderr
    )
    trees = [[(p.level, p.name) for p in log.collections[0].phases] for log in (shown, real)]
    assert trees[0] == trees[1] and shown.summary


@pytest.mark.parametrize("collector", ["boehm", "concurrent"])
def test_long_pauses_point_to_the_concurrent_collector(tmp_path: Path, collector: str) -> None:
    # Marking a chain that leaps about in memory takes any machine longer than a frame.
    source = """
        var count = 6e5
        var links = (0...count).map { [null] }.toList
        for (i in 0...count) links[i][0] = links[(i * 1000003 + 7) % count]
        for (i in 1..1000) List.filled(5000, i)
        links = null
    """
    options = f"--gc={collector}", "--gc-log", "--report=r.html"
    lines = run(*options, write_script(tmp_path, source), cwd=tmp_path).stderr.splitlines()
    hints = [line for line in lines if line.startswith("GC hint") and "--gc=concurrent" in line]
    assert len(hints) == (collector == "boehm")
    assert ('"avoidable":true' in (tmp_path / "r.html").read_text()) == (collector == "boehm")


def test_a_run_without_collections_says_so(tmp_path: Path) -> None:
    log = gc_logs.parse(run("--gc-log", write_script(tmp_path, "")).stderr)
    assert log.summary and log.summary.count == 0 and not log.collections


def test_an_uncaught_error_still_gets_a_summary(tmp_path: Path) -> None:
    path = tmp_path / "gc.log"
    script = write_script(tmp_path, 'System.gc()\nFiber.abort("no")')
    assert f"less {path}" in run(f"--gc-log={path}", script, status=70).stderr
    summary = gc_logs.parse(path.read_text()).summary
    assert summary and summary.count == 1


def test_a_kill_leaves_the_collections_so_far(tmp_path: Path) -> None:
    path = tmp_path / "gc.log"
    # A line that is longer than the output buffer goes out at once.
    script = write_script(tmp_path, 'System.gc()\nSystem.print("ready\\n" * 9999)\nwhile (true) {}')
    with start(f"--gc-log={path}", script) as process:
        process.wait_for_line("ready")
        process.send_signal(signal.SIGKILL)
        process.finish()
    assert [each.cause for each in gc_logs.parse(path.read_text()).collections] == ["System.gc()"]


def test_a_full_disk_is_reported(tmp_path: Path) -> None:
    result = run("--gc-log=/dev/full", write_script(tmp_path, GARBAGE), status=74)
    assert result.stdout == "done\n"
    assert "cannot write /dev/full: No space left" in result.stderr


def test_the_trace_has_the_figures_of_the_log(tmp_path: Path) -> None:
    trace = tmp_path / "trace.json"
    log = gc_logs.parse(run("--gc-log", f"--trace={trace}", write_script(tmp_path, GARBAGE)).stderr)
    [(name, spans)] = trace_spans.tracks(trace, "gc")
    assert name == "GC"
    assert len(spans) == sum(phase.level == 0 for c in log.collections for phase in c.phases)
    for collection in log.collections:
        title = f"GC({collection.id}) {collection.cause}"
        own = [span for span in spans if str(span.detail).startswith(title)]
        assert (f"; {collection.assists} assist" in str(own[0].detail)) == (collection.assists > 0)
        walked = [step for span in own for step in span.walk()]
        for (level, traced), logged in zip(walked, collection.phases, strict=True):
            assert (level, traced.name) == (logged.level, logged.name)
            assert float(traced.end - traced.start) / 1000 == pytest.approx(logged.ms, abs=0.001)

    def counter(name: str) -> list[float]:
        return [float(e["args"]["value"]) for e in trace_spans.events(trace) if e["name"] == name]

    used = [size for each in log.collections for size in (each.before_bytes, each.after_bytes)]
    assert counter("Heap used") == pytest.approx(used, 0.05)
    assert counter("Heap size") == pytest.approx([c.heap_bytes for c in log.collections], 0.05)


def test_a_snapshot_dump_has_a_concurrent_phase_and_its_spans_nest(tmp_path: Path) -> None:
    source = """
        import "debug" for Debug
        import "thread" for Thread
        Thread.daemon("collector") {
          while (true) System.gc()
        }
        for (i in 1..3) Debug.dumpHeap("heap.hprof")
    """
    options = "--gc-log=gc.log", "--trace=trace.json", "--heap-dump-snapshot"
    run(*options, write_script(tmp_path, source), cwd=tmp_path)
    collections = gc_logs.parse((tmp_path / "gc.log").read_text()).collections
    dumps = [each for each in collections if each.cause == "Heap dump"]
    assert len(dumps) == 3
    for dump in dumps:
        pause, write = (phase for phase in dump.phases if phase.level == 0)
        assert dump.pause_ms == pause.ms and write.is_concurrent
    tracks = trace_spans.tracks(tmp_path / "trace.json", "gc")
    assert sum(len(spans) for _, spans in tracks) == len(collections) + len(dumps)


def test_the_trace_needs_no_log(tmp_path: Path) -> None:
    trace = tmp_path / "trace.json"
    assert "GC" not in run(f"--trace={trace}", write_script(tmp_path, "System.gc()")).stderr
    [(_, [span])] = trace_spans.tracks(trace, "gc")
    assert span.name == "GC Pause"

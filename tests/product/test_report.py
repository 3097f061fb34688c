"""What --report writes, and when. tests/interop/test_report_page.py shows it to a browser."""

import json
import signal
from pathlib import Path
from typing import Any

import pytest
from harness import ROOT, run, start, write_script
from whole_files import read_report

SPIN = """
    class Work {
      static spin() {
        var turns = 5000
        for (turn in 1..turns) for (i in 1..10000) {}
      }
    }
    Work.spin()
"""


def report_on(folder: Path, source: str, *options: str, status: int = 0) -> Any:  # noqa: ANN401
    page = folder / "report.html"
    run(f"--report={page}", *options, write_script(folder, source), status=status)
    return read_report(page)


def stage_names(data: dict[str, Any]) -> list[str]:
    return [span["name"].split(":")[0] for span in data["shutdown"]["tracks"][0]["spans"]]


def test_leaves_the_output_alone_and_says_what_it_wrote(tmp_path: Path) -> None:
    result = run("--report=r.html", "-e", "System.print(42)", cwd=tmp_path)
    assert result.stdout == "42\n"
    assert result.stderr == "nestbox: wrote the report; open it with: xdg-open r.html\n"
    assert [path.name for path in tmp_path.iterdir()] == ["r.html"]
    assert (tmp_path / "r.html").stat().st_mode & 0o077 == 0


def test_every_script_of_the_page_is_in_it(tmp_path: Path) -> None:
    report_on(tmp_path, "")
    page = (tmp_path / "report.html").read_text()
    scripts = (ROOT / "runtime/report/page").glob("*.js")
    assert [path.name for path in scripts if path.read_text() not in page] == ["data.js"]


def test_the_profile_adds_up_and_names_the_hot_line(tmp_path: Path) -> None:
    profile = report_on(tmp_path, SPIN)["profile"]
    assert sum(method["self"] for method in profile["methods"]) == profile["total"]
    assert sum(time for depth, _, time in profile["frames"] if depth == 0) == profile["total"]
    line = max(profile["lines"], key=lambda line: line["self"])
    method = max(profile["methods"], key=lambda method: method["own"])
    assert (method["name"], method["line"], line["line"]) == ("Work.spin()", 4, 4)
    assert profile["sources"][method["source"]]["text"] == (tmp_path / "main.wren").read_text()


def test_has_the_source_of_code_that_is_in_no_file(tmp_path: Path) -> None:
    code = "for (i in 1..5e7) {}"
    run("--report=r.html", "-e", code, cwd=tmp_path)
    assert [each["text"] for each in read_report(tmp_path / "r.html")["profile"]["sources"]] == [
        code
    ]


def test_agrees_with_the_trace_and_the_heap_dump(tmp_path: Path) -> None:
    source = """
        import "debug" for GlobalRef
        class Item { construct new() {} }
        var items = (1..5000).map { Item.new() }.toList
        var references = (1..40).map { GlobalRef.new(items) }.toList
        for (reference in references) reference.delete()
        for (i in 1..3) System.gc()
    """
    trace, dump = tmp_path / "trace.json", tmp_path / "heap.hprof"
    data = report_on(tmp_path, source, f"--trace={trace}", f"--heap-dump={dump}")
    events = json.loads(trace.read_text())

    counters = {each["name"]: each["points"] for each in data["timeline"]["counters"]}
    # The page has every value, and the trace every 17th.
    assert [point[3] for point in counters["JNI Global Refs"]] == [
        *range(1, 40),
        *range(40, -1, -1),
    ]
    values = [sum(e["args"].values()) for e in events if e["name"] == "JNI Global Refs"]
    assert values == [1, 18, 35, 28, 11]
    pauses = [event for event in events if event["name"] == "GC Pause"]
    assert 3 <= data["gc"]["count"] <= len(pauses)
    for ours, traced in zip(data["gc"]["collections"], pauses, strict=False):
        assert ours["pause"] == round(traced["dur"] * 1000)
    begun = [event["name"] for event in events if event["ph"] == "B"]
    assert stage_names(data) == begun[begun.index("Runtime shutdown") :]
    assert data["heap"]["classes"] == json.loads(run("heap", dump, "--json").stdout)["classes"]


def test_a_crowded_run_stays_small_and_keeps_its_shutdown(tmp_path: Path) -> None:
    source = """
        import "debug" for Trace
        import "thread" for Thread
        for (i in 1..70) Thread.start {}.join()
        for (i in 1..30000) Trace.span("step %(i)") { Trace.counter("steps", i) }
    """
    data = report_on(tmp_path, source)
    assert (tmp_path / "report.html").stat().st_size < 1 << 20
    assert data["timeline"]["cell"] > 0 and data["timeline"]["dropped"] > 0
    assert stage_names(data)[0] == "Runtime shutdown"
    assert {"Stop profiler", "Delete state"} <= set(stage_names(data))


@pytest.mark.parametrize(
    ("source", "status"),
    [("var 1", 65), ('Fiber.abort("no")', 70), ('import "os" for Process\nProcess.exit(3)', 3)],
)
def test_is_written_on_every_way_out(tmp_path: Path, source: str, status: int) -> None:
    data = report_on(tmp_path, source, status=status)
    assert data["title"] == "main.wren"
    assert "heap" in data and data["earlyEnd"]


def test_is_written_after_sigterm(tmp_path: Path) -> None:
    source = """
        import "io" for Stdout
        var kept = (1..5000).map {|i| "item %(i)" }.toList
        System.print("ready")
        Stdout.flush()
        while (true) {}
    """
    with start("--report=r.html", write_script(tmp_path, source), cwd=tmp_path) as process:
        process.wait_for_line("ready")
        process.send_signal(signal.SIGTERM)
        assert process.finish().returncode == -signal.SIGTERM
    assert read_report(tmp_path / "r.html")["heap"]["suspects"][0]["path"]["text"].startswith(
        "main.kept"
    )


def test_a_bad_path_stops_the_script_from_starting(tmp_path: Path) -> None:
    result = run(f"--report={tmp_path}/missing/r.html", "-e", "System.print(1)", status=74)
    assert result.stdout == ""
    assert "missing/r.html" in result.stderr


def test_a_failed_write_gives_74() -> None:
    result = run("--report=/dev/full", "-e", "System.print(1)", status=74)
    assert result.stdout == "1\n"
    assert "No space left" in result.stderr

"""The report in headless Chromium. This writes the pages, and report_page.mjs uses them."""

import os
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run, run_command, write_script

MARKUP = """
    import "debug" for Trace
    import "thread" for Thread
    class Item { construct new() {} }
    var name = "</script><b>"
    var kept = {name: (1..5000).map { Item.new() }.toList}
    Thread.start(name) {
      Trace.counter(name, 1)
      Trace.span(name) {
        var turns = 5000
        for (turn in 1..turns) for (i in 1..10000) {} // </script><b><!--
      }
    }.join()
"""

ENDLESS_LEAK = """
    var chain = null
    while (true) chain = [chain, (1..20).toList.join()]
"""

# Passes every limit of the page, as an hour's run would.
CROWDED = """
    import "debug" for Trace
    import "thread" for Thread
    class Maze {
      static left(path) { walk(path >> 1) }
      static right(path) { walk(path >> 1) }
      static walk(path) { path < 2 ? 0 : path & 1 == 0 ? left(path) : right(path) }
    }
    for (i in 1..70) Thread.start {}.join()
    for (i in 1..600) System.gc()
    for (i in 1..100000) {
      Trace.span("step") { Trace.counter("path", Maze.walk(i * 40503)) }
    }
"""


def test_make_demo_names_the_hot_spot_the_leak_and_the_page() -> None:
    build = os.path.relpath(BUILD, ROOT)
    output = run_command(
        ["make", "-s", "-o", f"{build}/nestbox", f"BUILD={build}", "demo"], cwd=ROOT
    ).stdout
    lines = output.splitlines()
    hottest = lines[lines.index(f"The hot spot, from {build}/demo/cpu.folded") + 1]
    assert hottest.endswith("Catalog.find(_)")
    assert "demo.shop -> _receipts -> Map" in output
    assert lines[-1].endswith(f"xdg-open {build}/demo/report.html")


def test_the_page_in_chromium(tmp_path: Path) -> None:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install chromium, or set CHROMIUM"
    # A class takes its module's name, which is the only way to get markup into it.
    scripts = {
        "demo": ROOT / "examples/demo.wren",
        "markup": write_script(tmp_path, MARKUP, "</script><b>.wren"),
        "crowded": write_script(tmp_path, CROWDED + "    // Padding.\n" * 5000, "crowded.wren"),
        "one-line": write_script(tmp_path, "System.print(1)", "one-line.wren"),
        "compile-error": write_script(tmp_path, "var 1", "compile-error.wren"),
    }
    for name, script in scripts.items():
        run(f"--report={tmp_path / name}.html", script, status=65 if name == "compile-error" else 0)
    run(f"--report={tmp_path}/out-of-memory.html", "--max-heap=16M", "-e", ENDLESS_LEAK, status=70)

    result = run_command(
        ["node", "--test-reporter=spec", Path(__file__).with_name("report_page.mjs")],
        env={"REPORTS": str(tmp_path), "CHROMIUM": chromium},
        status=None,
        timeout=600,
    )
    if result.returncode != 0:
        pytest.fail(result.stdout + result.stderr, pytrace=False)

"""The report in Chromium and Firefox. This writes the pages, and report_page.mjs uses them."""

import os
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run, run_command, write_script
from planted_leaks import run_in_host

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

LOCAL_LEAK = """
    class Main {
      static main() {
        var lines = []
        for (i in 1..300000) lines.add("line %(i) of the log")
        System.print(lines.count)
      }
    }
    Main.main()
"""

LATE_LEAK = """
    var kept = []
    for (i in 1..1500000) [i, i]
    for (i in 1..200000) kept.add([i, i])
"""

SHARED = """
    class Visit { construct new() {} }
    var byNumber = {}
    var forgotten = []
    for (n in 1..100000) forgotten.add(byNumber[n] = Visit.new())
"""

DEEP = """
    class AnExtraordinarilyLongNameForAClassThatOnlyGoesDown {
      static down(n, into) { n == 0 ? bottom(into) : across(n - 1, into) + 1 }
      static across(n, into) { down(n, into) + 1 }
      static bottom(turns) {
        var start = System.clock
        while (System.clock - start < turns) for (i in 1..1000) {}
        return 0
      }
    }
    var Deep = AnExtraordinarilyLongNameForAClassThatOnlyGoesDown
    for (depth in [30, 40, 400]) Deep.down(depth, 0.08)
"""

SLEEPER = """
    import "thread" for Thread
    class Nap {
      static take() { Thread.sleep(400) }
    }
    Thread.start("napper") {
      for (i in 1..30000) [i]
      Nap.take()
    }.join()
"""

STEADY = """
    class UI {
      static redraw() {
        for (i in 1..3000000) [i]
      }
    }
    var cells = (1..200000).map {|i| [i] }.toList
    UI.redraw()
"""

ALL_GONE = """
    import "thread" for Thread
    Thread.start { (1..100000).map {|i| [i] }.toList.count }.join()
"""

TEXTURES = """
    foreign class Texture {
      construct new() {}
    }
    class Game {
      static start(kind) { __kept = [] }
      static frame(number) { __kept.add(Texture.new()) }
    }
"""

COUNTERS = """
    import "debug" for GlobalRef, Trace
    for (ref in (1..1000).map {|i| GlobalRef.new([i]) }.toList) ref.delete()
    Trace.counter("tiny", 0.0003)
"""

ONE_LINE_BLOCK = """
    var start = System.clock
    while (System.clock - start < %s) (1..50).map {|n| n.sqrt.toString + n.toString }.join()
"""

SAW = """
    import "thread" for Thread
    var level
    for (size in [100000, 0, 200000]) {
      level = (0..size).map {|i| "tile %(i)" }.toList
      System.gc()
    }
    Thread.start("loader") { Fiber.abort("No such level.") }
"""

MISSES = """
    if (System.clock < 0) {
      System.print("<b>never</b>")
    }
"""

FAILS = """
    class Cart {
      static total() { Fiber.abort("No price for <b>eggs</b>.") }
    }
    Cart.total()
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


@pytest.fixture(scope="module")
def reports(tmp_path_factory: pytest.TempPathFactory) -> Path:
    tmp_path = tmp_path_factory.mktemp("reports")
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
    for name, source, *flags in [
        ("local-leak", LOCAL_LEAK),
        ("late-leak", LATE_LEAK),
        ("late-leak-concurrent", LATE_LEAK, "--gc=concurrent"),
        ("shared", SHARED),
        ("deep", DEEP),
        ("sleeper", SLEEPER),
        ("sleeper-wall", SLEEPER, "--profile-mode=wall"),
        ("counters", COUNTERS),
        ("block", ONE_LINE_BLOCK % 0.3, "--profile-interval=1ms"),
        ("brief", ONE_LINE_BLOCK % 0.1, "--profile-interval=20ms"),
        ("saw", SAW),
        ("steady", STEADY),
        ("all-gone", ALL_GONE),
        ("fails", FAILS),
        ("covered", MISSES, "--coverage", "--profile-interval=1m"),
        ("covered-and-sampled", MISSES + ONE_LINE_BLOCK % 0.1, "--coverage"),
    ]:
        script = write_script(tmp_path, source)
        run(f"--report={tmp_path / name}.html", *flags, script, status=70 if name == "fails" else 0)
    script = write_script(tmp_path, TEXTURES)
    run_in_host(tmp_path, script, "kept", 300, "--gc=boehm", "--report=textures.html")
    return tmp_path


@pytest.mark.parametrize(
    ("browser", "program"), [("chromium", "chromium"), ("firefox", "firefox-esr")]
)
def test_the_page_in_a_browser(reports: Path, browser: str, program: str) -> None:
    path = os.environ.get(browser.upper()) or shutil.which(program)
    assert path, f"install {program}, or set {browser.upper()}"
    result = run_command(
        ["node", "--test-reporter=spec", Path(__file__).with_name("report_page.mjs")],
        env={"REPORTS": str(reports), "BROWSER": browser, "BROWSER_PATH": path},
        status=None,
        timeout=600,
    )
    if result.returncode != 0:
        pytest.fail(result.stdout + result.stderr, pytrace=False)

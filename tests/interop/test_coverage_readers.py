"""LCOV's own tools read our coverage, and we add to what they have rewritten."""

import html
import re
from pathlib import Path

from harness import run, run_command, write_script

SOURCE = """
    import "os" for Process
    class Pair {
      static <(other) { true }
      static of(a, b) { [a, b] }
      static of(a, b, c) { [a, b, c] }
    }
    if (Process.arguments.count > 0) {
      Pair.of(1, 2)
    }
"""


def test_genhtml_shows_the_sum_of_two_runs(tmp_path: Path) -> None:
    script = write_script(tmp_path, SOURCE, "two words, é.wren")
    run("--coverage=c.info", script, cwd=tmp_path)
    run("--coverage=c.info", script, "more", cwd=tmp_path)
    result = run_command(["genhtml", "-o", "coverage", "c.info"], cwd=tmp_path)
    assert result.stderr == ""
    assert "(5 of 7 lines)" in result.stdout and "(1 of 3 functions)" in result.stdout

    def text_of(pattern: str) -> str:
        (page,) = (tmp_path / "coverage").rglob(pattern)
        return html.unescape(re.sub(r"<[^>]*>", "", page.read_text()))

    counts = re.findall(r"^ *(\d+) +(\d+) :", text_of("*.gcov.html"), re.M)
    assert dict(counts) == {"1": "2", "2": "2", "3": "0", "4": "1", "5": "0", "7": "2", "8": "1"}
    methods = re.findall(r"(Pair\.\S+)\s+(\d+)", text_of("*.func.html"))
    assert dict(methods) == {"Pair.<(_)": "0", "Pair.of(_;_)": "1", "Pair.of(_;_;_)": "0"}


def test_a_file_that_lcov_has_rewritten_loses_nothing(tmp_path: Path) -> None:
    script = write_script(tmp_path, SOURCE)
    run("--coverage=c.info", script, "more", cwd=tmp_path)
    run_command(["lcov", "--add-tracefile", "c.info", "--output-file", "all.info"], cwd=tmp_path)
    run("--coverage=all.info", script, cwd=tmp_path)
    assert "(5 of 7 lines)" in run_command(["lcov", "--summary", "all.info"], cwd=tmp_path).stdout

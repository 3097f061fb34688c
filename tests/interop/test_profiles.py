"""The real pprof and speedscope read our profiles, and show the right values."""

import re
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run, run_command, write_script
from interop import pprof, speedscope
from namesakes import NAMES, write_namesakes
from profile_support import WORK, WORK_SHARES, assert_known_order, read_folded, weight_under


def profile(script: Path, name: str, flag: str = "--profile") -> Path:
    path = script.with_name(name)
    run(f"{flag}={path}", "--profile-duration=100ms", script)
    return path


def test_top_shows_the_known_shares(tmp_path: Path) -> None:
    shares = pprof.shares(profile(write_script(tmp_path, WORK + "Work.all(40)"), "p.pb.gz"))
    assert_known_order(shares)


def test_list_shows_the_guilty_line_and_diff_base_the_cure(tmp_path: Path) -> None:
    slow = (ROOT / "examples/slow_report.wren").read_text()
    before = profile(write_script(tmp_path, slow), "before.pb.gz")
    lines = pprof.lines(before, "Report.customers(_)").values()
    row, source = max(lines, key=lambda line: line[0].cumulative)
    assert source == "if (!seen.contains(order.customer)) seen.add(order.customer)"

    cured = slow.replace("seen = []", "seen = {}").replace(source, "seen[order.customer] = true")
    after = profile(write_script(tmp_path, cured), "after.pb.gz")
    change = pprof.top(after, f"-diff_base={before}")["Report.customers(_)"]
    assert -change.cumulative > row.cumulative / 2


def test_threads_are_labels(tmp_path: Path) -> None:
    source = f"""
        import "thread" for Thread
        {WORK}
        var helper = Thread.start("helper") {{ (0..29).each {{ Work.thirty() }} }}
        Work.spin(0.05)
        helper.join()
    """
    shares = pprof.shares(profile(write_script(tmp_path, source), "p.pb.gz"), "-tagfocus=helper")
    assert shares["Work.thirty()"] > 50
    assert "Work.sixty()" not in shares


def test_allocations(tmp_path: Path) -> None:
    source = "class Point {\nconstruct new() { _x = 1 }\n}\nfor (i in 0...2e6) Point.new()"
    path = profile(write_script(tmp_path, source), "a.pb.gz", "--alloc-profile")
    points = ("-tagfocus=class=Point",)
    assert pprof.top(path, *points, unit="B")["main.(script)"].flat == pytest.approx(32e6, rel=0.1)
    objects = pprof.top(path, *points, "-sample_index=alloc_objects", unit="count")
    assert objects["main.(script)"].flat == pytest.approx(2e6, rel=0.1)


def test_speedscope_reads_folded_stacks(tmp_path: Path) -> None:
    path = profile(write_script(tmp_path, WORK + "Work.all(10)"), "p.folded")
    stacks, shown = read_folded(path), speedscope.totals(path)
    for name in WORK_SHARES:
        assert shown[name] == (weight_under(stacks, name), weight_under(stacks, name))
    assert shown["Work.all(_)"][0] == weight_under(stacks, "Work.all(_)")


def test_namesakes_are_apart_and_nestbox_sums_as_pprof_does(tmp_path: Path) -> None:
    run("--alloc-profile=a.pb.gz", write_namesakes(tmp_path).name, cwd=tmp_path)
    rows = pprof.top(tmp_path / "a.pb.gz", "-sample_index=alloc_objects", unit="count")
    assert rows.keys() >= NAMES
    table = run("profile", "--sample=alloc_objects", "--top=999", tmp_path / "a.pb.gz").stdout
    ours = re.findall(
        r"^ *([\d,]+) +\S+% +([\d,]+) +\S+%  (\S+)", table.split("\n\n")[1], re.MULTILINE
    )
    assert rows == {
        name: pprof.Row(*(int(n.replace(",", "")) for n in pair)) for *pair, name in ours
    }


def test_list_finds_the_source_of_a_hosts_module(tmp_path: Path) -> None:
    script = write_script(tmp_path, WORK + "Work.all(5)", "scripts/main.wren")
    options = {"NESTBOX_OPTIONS": "--profile=p.pb.gz"}
    run_command([BUILD / "tests/host", "free", script.read_text()], env=options, cwd=tmp_path)
    listing = pprof.run(tmp_path / "p.pb.gz", "-list=sixty", f"-source_path={script.parent}")
    assert "for (i in 0...3000000)" in listing
    assert "for (i in 0...3000000)" in run("profile", "--list=sixty", tmp_path / "p.pb.gz").stdout

"""Two functions are never one frame, and two files never one place, in any output."""

import json
import re
import signal
from pathlib import Path

import pytest
from harness import BUILD, run, start, write_script
from namesakes import NAMES, write_namesakes
from profile_support import Stacks, read_folded
from whole_files import read_prof

NATIVE = f"--native={BUILD / 'tests/libnative.so'}"


def allocations(script: Path, *options: str) -> Stacks:
    run("--alloc-profile=a.folded", *options, script.name, cwd=script.parent)
    return read_folded(script.with_name("a.folded"))


def callers_of_probe(stacks: Stacks) -> set[str]:
    probe = "probe.(script).{1}"
    return {stack[stack.index(probe) - 1] for stack in stacks if probe in stack}


def test_folded_stacks(tmp_path: Path) -> None:
    assert callers_of_probe(allocations(write_namesakes(tmp_path))) == NAMES


def test_names_do_not_depend_on_the_order_of_imports(tmp_path: Path) -> None:
    script = write_namesakes(tmp_path)
    lines = script.read_text().splitlines(keepends=True)
    lines[2], lines[3] = lines[3], lines[2]
    script.write_text("".join(lines))
    run("--record=r.jfr", script.name, cwd=tmp_path)
    assert b"a/util.Reader" in (tmp_path / "r.jfr").read_bytes()
    assert b"b/util.Reader" in (tmp_path / "r.jfr").read_bytes()


def test_a_name_that_has_been_shown_is_kept(tmp_path: Path) -> None:
    write_namesakes(tmp_path)
    source = """
        import "./a/util" for Reader as A
        A.scan()
        import "./b/util" for Reader as B
        [A.scan(), B.scan()]
    """
    stacks = allocations(write_script(tmp_path, source))
    assert callers_of_probe(stacks) == {"Reader.scan()", "b/util.Reader.scan()"}


def test_a_class_named_as_a_built_in_one(tmp_path: Path) -> None:
    source = """
        import "random" for Random as BuiltIn
        class Random {
          static float() { List.filled(1e6, 0) }
        }
        Random.float()
    """
    stacks = allocations(write_script(tmp_path, source))
    assert any("main.Random.float()" in stack for stack in stacks)


def test_the_method_trace(tmp_path: Path) -> None:
    run("--trace=t.json", "--trace-methods", write_namesakes(tmp_path).name, cwd=tmp_path)
    shown = {event["name"] for event in json.loads((tmp_path / "t.json").read_text())}
    # The first util's top level is traced before the second is compiled.
    assert shown >= NAMES | {"util.(script)", "b/util.(script)"}


def test_the_table_and_its_places(tmp_path: Path) -> None:
    write_namesakes(tmp_path)
    run("--alloc-profile=a.pb.gz", "main.wren", cwd=tmp_path)
    table = run("profile", "a.pb.gz", "--top=99", cwd=tmp_path).stdout
    places = dict(re.findall(r"% +(\S+) +(\S+:\d+)$", table, re.MULTILINE))
    assert places.keys() >= NAMES
    assert places["Reader.first()"] == "a/util.wren:4"
    assert places["Reader.second()"] == "b/util.wren:4"
    assert places["Shape.draw()"] == "main.wren:8"
    assert places["main.(script)@eval-041ccc40"] == "main@eval-041ccc40:1"


def test_prof_rows_and_the_report(tmp_path: Path) -> None:
    write_script(tmp_path, "class R {\nstatic go() {\nfor (i in 0...1e8) {}\n}\n}", "a/u.wren")
    write_script(tmp_path, (tmp_path / "a/u.wren").read_text(), "b/u.wren")
    source = """
        import "meta" for Meta
        import "./a/u" for R as A
        import "./b/u" for R as B
        [A.go(), B.go()]
        Meta.eval("for (i in 0...1e8) {}" + " // " + "evaluated".toString)
    """
    write_script(tmp_path, source)
    run("--profile=p.prof", "main.wren", cwd=tmp_path)
    assert read_prof(tmp_path / "p.prof").keys() >= {"a/u.R.go()", "b/u.R.go()"}
    # With --jit=always the report names the first module as it runs, and a name once shown is kept.
    run("--jit=on", "--report=r.html", "main.wren", cwd=tmp_path)
    page = (tmp_path / "r.html").read_text().replace("\\/", "/")
    for text in ('"a/u.R.go()"', '"a/u.wren"', '"b/u.wren"', "{} // evaluated"):
        assert text in page


def test_time_in_evaluated_code_is_on_its_own_lines(tmp_path: Path) -> None:
    source = r"""
        import "meta" for Meta
        // Nothing runs here.
        Meta.eval("var made = 0\nfor (i in 1..2e7) made = i\n")
    """
    table = run("--profile", write_script(tmp_path, source)).stderr
    assert re.search(r" line\n.*% +main@eval-\w{8}:2 +for \(i in 1..2e7\) made = i\n", table)
    assert "main.wren:2" not in table


WAITER = """
    import "io" for Stdout
    var Task = Fn.new {
      System.print("ready")
      Stdout.flush()
      while (true) {}
    }
"""


def test_thread_dumps(tmp_path: Path) -> None:
    write_script(tmp_path, "var Task = Fn.new {|next| next.call() }", "a/util.wren")
    write_script(tmp_path, WAITER, "b/util.wren")
    source = """
        import "meta" for Meta
        import "./a/util" for Task as A
        import "./b/util" for Task as B
        var down
        down = Fn.new {|n| n == 0 ? Meta.eval("A.call(B)") : down.call(n - 1) }
        down.call(2000)
    """
    write_script(tmp_path, source)
    with start("main.wren", cwd=tmp_path) as vm:
        vm.wait_for_line("ready")
        vm.send_signal(signal.SIGQUIT)
        vm.wait_for_line(r"main\.wren:6", stream="stderr")
        vm.send_signal(signal.SIGTERM)
        dump = vm.finish().stderr
    assert "at b/util.(script).{2}(b/util.wren:" in dump
    assert re.search(r"\t\.\.\. \d+ more\n(.*\n){9}\tat main.\(script\)\(main.wren:6\)", dump)
    assert "at a/util.(script).{1}(a/util.wren:1)" in dump
    assert re.search(r"at main\.\(script\)@(eval-\w{8})\(main@\1:1\)", dump)


DEEP = """
    class D {
      static first(n) { down(n) + 1 }
      static second(n) { down(n) + 1 }
      static down(n) { n == 0 ? (1..3).map { List.filled(1e6, 0) }.toList.count : down(n - 1) + 1 }
    }
"""


@pytest.mark.parametrize("call", ["D.%s(%d)", "Fiber.new { D.%s(%d) }.call()"])
def test_a_deep_stack_keeps_both_ends(tmp_path: Path, call: str) -> None:
    source = DEEP + "\n".join(call % pair for pair in [("first", 5000), ("second", 9000)])
    deep = {s: w for s, w in allocations(write_script(tmp_path, source)).items() if w > 4e6}
    for entry in ("D.first(_)", "D.second(_)"):
        assert sum(w for s, w in deep.items() if entry in s) == pytest.approx(24e6, rel=0.1)
    for stack in deep:
        assert stack[0] == "main.(script)"
        assert 60 < stack.index("[truncated]") <= 64
        assert stack[-2:] == ("List.filled(_,_)", "[new List]")


def test_a_stack_that_fits_is_whole(tmp_path: Path) -> None:
    [(stack, _)] = allocations(write_script(tmp_path, DEEP + "D.first(480)")).most_common(1)
    assert stack.count("D.down(_)") == 481


def test_a_foreign_allocator_has_a_frame(tmp_path: Path) -> None:
    source = """
        foreign class Resource {
          construct new() { List.filled(8, 0) }
        }
        for (i in 1..20000) Resource.new()
    """
    stacks = allocations(write_script(tmp_path, source), NATIVE)
    under = {stack[2:] for stack in stacks if stack[1:2] == ("Resource.new()",)}
    assert under == {("Resource.(allocator)", "[new Resource]"), ("List.filled(_,_)", "[new List]")}


def test_a_cell_is_named_for_its_variable(tmp_path: Path) -> None:
    source = """
        var make = Fn.new {|step|
          {
            var total = 0
            if (false) Fn.new { total = step = 1 }
          }
          var later = 0
          if (false) Fn.new { later = 1 }
        }
        for (i in 1..50000) make.call(i)
    """
    made = {stack[-1] for stack in allocations(write_script(tmp_path, source))}
    cells = {name for name in made if "Cell" in name}
    assert cells == {"[new Cell(step)]", "[new Cell(total)]", "[new Cell(later)]"}


def test_allocated_classes_of_one_name(tmp_path: Path) -> None:
    for name in ("csv", "xml"):
        write_script(tmp_path, "class Row {\nconstruct new() {}\n}", f"{name}.wren")
    source = """
        import "./csv" for Row as A
        import "./xml" for Row as B
        for (i in 1..50000) [A.new(), B.new()]
    """
    made = {stack[-1] for stack in allocations(write_script(tmp_path, source))}
    assert {"[new csv.Row]", "[new xml.Row]"} < made

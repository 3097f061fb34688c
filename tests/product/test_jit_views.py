"""--jit-log, --machine-code and --perf-map, and the compiler in the trace and the report."""

import itertools
import os
import re
from pathlib import Path

import pytest
import trace_spans
import whole_files as read
from harness import BUILD, NESTBOX, ROOT, Result, run, run_command, start, write_script
from profile_support import read_folded

# Each line that the tests name says what is to happen there.
EVENTFUL = """
class Point {
  construct new(x) { _x = x }
  double { _x + _x }  // 3: inlined, and then given a string.
}
class Work {
  static sum(points) {
    for (point in points) point.double
  }
  static visit(things) {
    for (thing in things) thing.toString  // 10: too many classes.
  }
  static define() {
    class Local {}  // 13: leaves.
  }
}
var Limit = 1e5
var numbers = List.filled(100, Point.new(1))
var things = [1, "a", [], {}, null, true, 1..2, Point, Work, Num, Fn, numbers[0]]
for (i in 1..2000) Work.sum(numbers)
Work.sum([Point.new("a")])
for (i in 1..2000) Work.visit(things)
for (i in 1..3000) Work.define()
for (i in 1..1e5) i + Limit
Limit = 2
for (i in 1..1e5) {}
"""
REASSIGNED = "a variable that had kept its first value was assigned to"


def watch(folder: Path, *flags: str, source: str = EVENTFUL) -> Result:
    return run("--jit=on", *flags, write_script(folder, source), cwd=folder)


# The log


def test_the_log_names_each_place_once_with_its_reason(tmp_path: Path) -> None:
    watch(tmp_path, "--jit-log=jit.log")
    entries = read.read_jit_log(tmp_path / "jit.log")
    for expected in [
        r"Work\.sum\(_\) at main\.wren:7: compiled, because it is hot",
        r"Point\.double at main\.wren:3: inlined in Work\.sum\(_\)",
        r"Point\.double at main\.wren:3: compiled again, because a value had another type",
        r"Work\.visit\(_\) at main\.wren:10: gave up, because .* too many kinds of receiver.*",
        r"Work\.define\(\) at main\.wren:13: left compiled code, because it defines a class",
    ]:
        assert len([entry for entry in entries if re.fullmatch(expected, entry)]) == 1, expected
    assert any(
        re.fullmatch(rf"Thread main dropped its .*B of code, because {REASSIGNED}", entry)
        for entry in entries
    )


def test_the_summary_counts_each_exit(tmp_path: Path) -> None:
    source = "for (i in 1..25) Fn.new {\n  class Local {}\n}.call()"
    log = run("--jit=always", "--jit-log", write_script(tmp_path, source)).stderr
    assert re.search(
        r"^ +25  main\.\(script\)\.\{1\} at main\.wren:2: it defines a class$", log, re.M
    )
    counts = [int(count) for count in re.findall(r"^ +(\d+)  ", log, re.M)]
    assert counts == sorted(counts, reverse=True)
    assert f"; left {sum(counts)} times" in log


def test_an_error_that_a_built_in_method_raises_is_an_exit(tmp_path: Path) -> None:
    source = "var items = []\nfor (i in 1..25) Fiber.new {\n  items[3]\n}.try()"
    log = run("--jit=always", "--jit-log", write_script(tmp_path, source)).stderr
    assert re.search(r"^ +25  \S+ at main\.wren:3: it raises an error$", log, re.M)


def test_a_callee_is_not_blamed_for_its_callers_exits(tmp_path: Path) -> None:
    source = """
        class Work {
          static mix(x) { (x * 31 + (x >> 2) + (x & 15) - x / 3 + x * x) % 1009 }
        }
        for (i in 1..1e5) Fiber.new { Fiber.abort(Work.mix(i)) }.try()
    """
    log = watch(tmp_path, "--jit-log", source=source).stderr
    assert "it raises an error" in log
    assert not re.search(r"Work\.mix.*gave up", log)


@pytest.mark.skipif(BUILD.name in {"asan", "tsan"}, reason="A sanitizer needs terabytes")
@pytest.mark.parametrize("limit", ["-v", "-d"])
def test_under_a_low_ulimit_the_room_goes_to_the_heap(tmp_path: Path, limit: str) -> None:
    script = write_script(tmp_path, "System.print((1..70000).map { [0] * 100 }.toList.count)")
    shell = ["sh", "-c", f'ulimit {limit} 110000; exec "$@"', "sh"]
    result = run_command([*shell, NESTBOX, "--gc=boehm", "--jit=on", "--jit-log", script])
    assert result.stdout == "70000\n"
    assert "gave up, because ulimit leaves too little room" in result.stderr


def test_a_loop_may_give_a_variable_its_first_value(tmp_path: Path) -> None:
    source = "var n = 0\nvar last\nwhile ((last = n) < 100) n = n + 1\nSystem.print(last)"
    result = watch(tmp_path, "--jit=always", "--jit-log", source=source)
    assert result.stdout == "100\n" and "main.wren:3: left compiled code" not in result.stderr


@pytest.mark.parametrize("terms", [2, 40])  # Inlined, and too long for that.
def test_a_formula_from_meta_stays_in_compiled_code(terms: int, tmp_path: Path) -> None:
    source = f"""
        import "meta" for Meta
        var X = 0
        var formula = Meta.compileExpression((["X"] * {terms}).join(" + "))
        for (i in 1..1e5) X = formula.call() / {terms} + 1
        System.print(X)
        """
    result = watch(tmp_path, "--jit-log", source=source)
    assert result.stdout == "100000\n" and "; left 1 time," in result.stderr


def test_the_log_is_bounded_however_much_is_compiled(tmp_path: Path) -> None:
    source = 'import "meta" for Meta\nfor (i in 1..21000) Meta.compileExpression("1").call()'
    run("--jit=always", "--jit-log=jit.log", write_script(tmp_path, source), cwd=tmp_path)
    findings = [
        entry for entry in read.read_jit_log(tmp_path / "jit.log") if "dropped" not in entry
    ]
    assert len(findings) == 20000
    assert "There were too many places to list them all." in (tmp_path / "jit.log").read_text()


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ("--jit=off", "of --jit=off"),
        ("--trace=t.json --trace-methods", "another option watches every call"),
    ],
)
def test_the_tools_say_why_the_compiler_is_off(tmp_path: Path, flags: str, why: str) -> None:
    said = watch(tmp_path, "--jit-log", "--machine-code", *flags.split(), source="").stderr
    assert f"There is no machine code, because {why}.\n" in said
    assert f"JIT summary: off, because {why}\n" in said


def test_names_stay_text(tmp_path: Path) -> None:
    source = 'var Text = "\\e[2J"\nfor (i in 1..2) Fn.new {|s| s + Text }.call("\\e[2J")'
    script = write_script(tmp_path, source, "a\x1b[2J\nb.wren")
    said = run("--jit=always", "--jit-log", "--machine-code", script).stderr
    assert r"a\x1b[2J\nb.wren:2: " in said and "\x1b" not in said


@pytest.mark.parametrize("option", ["--jit-log", "--machine-code"])
def test_a_full_disk_gives_74(tmp_path: Path, option: str) -> None:
    result = run("--jit=on", f"{option}=/dev/full", write_script(tmp_path, EVENTFUL), status=74)
    assert "No space left" in result.stderr


# Machine code


def test_machine_code_comes_under_its_source_and_bytecode(tmp_path: Path) -> None:
    watch(tmp_path, "--machine-code=code.txt")
    text = "\n".join(read.read_machine_code(tmp_path / "code.txt"))
    assert re.search(
        r"  -- inlined: Point\.double\n   3 \| double \{ _x \+ _x \}.*\n +0000  GET_FIELD .*\n"
        r"(.*\n)*? +\d+  ADD .*\n( +\+\w+ .*\n)*? +\+\w+ +(addsd|fadd) ",
        text,
    )
    assert re.search(r"version \+\w+ assumes .*points: List", text)
    assert re.search(r"stub \d+  ; if a value had another type", text)
    assert re.search(r"stub \d+  ; leave, as it defines a class", text)
    assert f"== A thread's code is dropped, because {REASSIGNED} ==" in text


def test_every_piece_is_shown_and_every_jump_is_named(tmp_path: Path) -> None:
    source = EVENTFUL.replace("Limit = 2", "")
    source = source.replace("thing.toString", "thing.type")  # Built-in code is not shown.
    log = watch(tmp_path, "--machine-code=code.txt", "--jit-log", source=source).stderr
    pieces = read.read_machine_code(tmp_path / "code.txt")
    assert f" in {len(pieces)} pieces" in log
    rows = re.findall(r"^ +\+(\w+) +(\S+) *(.*)", "\n".join(pieces), re.M)
    jumps = [operands for _, name, operands in rows if re.fullmatch(r"j\w+|b|bl|b\.\w+", name)]
    assert len(jumps) > 100 and [target for target in jumps if "0x" in target] == []
    assert {target for target in jumps if target[0] == "+"} <= {f"+{at}" for at, _, _ in rows}


def test_capstone_is_needed_only_for_machine_code(tmp_path: Path) -> None:
    for version in range(4, 7):
        (tmp_path / f"libcapstone.so.{version}").write_text("not a library")
    env = {"LD_LIBRARY_PATH": str(tmp_path)}
    script = write_script(tmp_path, "System.print(1)")
    assert run("--jit=always", "--jit-log", script, env=env).stdout == "1\n"
    result = run("--machine-code", script, env=env, status=66)
    assert result.stdout == "" and "--machine-code needs Capstone: " in result.stderr


# The map for perf


def test_the_perf_map_names_each_address_once(tmp_path: Path) -> None:
    threads = 'import "thread" for Thread\nfor (n in 1..3) (1..8).map {|i| Thread.start {\n'
    threads += "  for (i in 1..1e5) {}\n} }.toList.each {|thread| thread.join() }"
    with start("--jit=on", "--perf-map", write_script(tmp_path, EVENTFUL + threads)) as process:
        assert process.finish().returncode == 0
    path = Path(f"/tmp/perf-{process.pid}.map")
    rows = sorted(read.read_perf_map(path), key=lambda row: row[0].start)
    assert os.stat(path).st_mode & 0o077 == 0
    path.unlink()
    assert {"Point.double at main.wren:3", "Work.sum(_) at main.wren:7"} < {n for _, n in rows}
    longest_jump = 5  # A piece may begin on top of the jump that ended the last.
    assert all(a.stop - b.start <= longest_jump for (a, _), (b, _) in itertools.pairwise(rows))


# The trace and the report


def test_the_trace_has_each_compilation_and_invalidation(tmp_path: Path) -> None:
    log = watch(tmp_path, "--trace=t.json", "--jit-log").stderr
    ((track, spans),) = trace_spans.tracks(tmp_path / "t.json", "jit")
    assert track == "main" and f" in {len(spans)} pieces" in log
    assert re.fullmatch(
        r".* at main\.wren:\d+: \d+ bytes, because it is hot", spans[0].detail or ""
    )
    events = read.read_trace(tmp_path / "t.json")
    drops = [event["args"]["detail"] for event in events if event["name"] == "JIT invalidate"]
    assert len(drops) == log.count(" dropped its ") and drops[-1].endswith(REASSIGNED)


def test_the_report_has_the_places_and_each_methods_share(tmp_path: Path) -> None:
    names = [f"v{n}" for n in range(140)]
    source = f"""{EVENTFUL}
        class Spin {{
          static narrow() {{
            for (i in 1..6e7) {{}}
          }}
          static wide() {{
            {os.linesep.join(f"var {name} = 1" for name in names)}
            for (i in 1..2e7) {{}}
          }}
        }}
        Spin.narrow()
        Spin.wide()
    """
    watch(tmp_path, "--report=r.html", source=source)
    data = read.read_report(tmp_path / "r.html")
    methods = {method["name"]: method for method in data["profile"]["methods"]}
    assert methods["Spin.narrow()"]["compiled"] > methods["Spin.narrow()"]["self"] / 2
    assert "compiled" not in methods["Spin.wide()"]
    places = {(p["method"], p["outcome"]): p for p in data["jit"]["places"]}
    assert places["Spin.wide()", "gave up"]["reason"] == "it has too many variables"
    left = places["Work.define()", "left compiled code"]
    assert (left["file"], left["line"]) == ("main.wren", 13) and 10 < left["count"] <= 3000


def test_a_profile_does_not_take_a_compiled_list_for_a_map(tmp_path: Path) -> None:
    watch(
        tmp_path, "--profile=p.folded", source=(ROOT / "tests/bench/kernels/table.wren").read_text()
    )
    weights = read_folded(tmp_path / "p.folded")
    assert sum(weights[stack] for stack in weights if "Map." in str(stack)) < weights.total() / 10

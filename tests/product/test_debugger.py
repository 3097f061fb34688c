"""--debug: breakpoints, steps, errors, values and expressions, interpreted and compiled."""

from collections.abc import Callable
from pathlib import Path

import pytest
from debugging import Transcript, debug, line_of
from harness import NESTBOX, run, run_command, write_script

Debug = Callable[..., Transcript]


@pytest.fixture(params=["off", "always"], ids=["interpreted", "compiled"])
def session(tmp_path: Path, request: pytest.FixtureRequest) -> Debug:
    def run_session(source: str, commands: str, *flags: str, status: int = 0) -> Transcript:
        return debug(tmp_path, source, commands, f"--jit={request.param}", *flags, status=status)

    return run_session


SHOP = """
    class Item {
      construct new(value) {
        _value = value
        __made = (__made || 0) + 1
      }
      value { _value }

      scaled(by) {
        var result = _value * by
        return result
      }
    }
    var items = (0...300).map {|i| Item.new(i) }.toList
    var total = 0
    for (i in 0...items.count) {
      total = total + items[i].scaled(2) + items[i].value
    }
    System.print(total)
"""
TOTAL = "134550\n"


# Breakpoints


def test_a_condition_finds_one_turn_of_a_hot_loop(session: Debug) -> None:
    seen = session(SHOP, "b 9 if _value == 250; c; p by; up; p items[i].value; c")
    assert seen.replies[1][0] == "Breakpoint 1, Item.scaled(_) at main:9"
    assert seen.answers[2::2] == ["2", "250"]
    assert seen.stdout == TOTAL


def test_one_set_late_stops_code_that_is_already_hot(session: Debug) -> None:
    seen = session(SHOP, "b 16 hits 280; c; d 1; b Item.value; b 10; c; p result; c; p _value")
    assert seen.to(5) == [10, 6]
    assert seen.answers[6::2] == ["558", "279"]


@pytest.mark.parametrize(
    ("hits", "stops"), [("2", [1]), (">= 299", [298, 299]), ("> 299", [299]), ("% 150", [149, 299])]
)
def test_hit_counts(session: Debug, hits: str, stops: list[int]) -> None:
    seen = session(SHOP, f"b 16 hits {hits}; " + "c; p i; " * len(stops) + "c")
    assert seen.answers[2:-1:2] == [str(i) for i in stops]
    assert seen.stdout == TOTAL


def test_a_log_message_does_not_stop(session: Debug) -> None:
    seen = session(SHOP, 'log 16 {i}: { {"a": items[i].value}["a"] } {missing} {"x"} {; c')
    assert len(seen.replies[1]) == 301
    problem = "<Error at 'missing': Variable is used but not defined.>"
    assert seen.replies[1][299] == f"299: 299 {problem} x {{"
    assert seen.stdout == TOTAL


def test_log_messages_and_output_come_in_order(tmp_path: Path) -> None:
    script = write_script(tmp_path, "for (i in 1..50) {\n  System.print(i)\n}")
    command = ["sh", "-c", 'exec "$@" 2>&1', "sh", NESTBOX, "--debug", script]
    lines = run_command(command, stdin="log 2 before {i}\nc\n").stdout.splitlines()
    assert lines[-101:-1] == [line for i in range(1, 51) for line in (f"before {i}", str(i))]


def test_a_condition_that_fails_stops_and_says_why(session: Debug) -> None:
    seen = session(SHOP, "b 16 if i.nothing; c; d; c")
    assert seen.answers[1] == "Its condition failed: Num does not implement 'nothing'."
    assert seen.stdout == TOTAL


def test_a_line_with_no_code_moves_or_is_refused(session: Debug) -> None:
    seen = session(SHOP, "b 7; b 99; b 9 hits x; b 0; b; c")
    assert seen.answers[:3] == [
        "Breakpoint 1 at main:7 (moved to line 9)",
        "No code can run at main:99 or after it.",
        "'x' is not a count of hits, such as 3, >= 3 or % 3",
    ]
    assert "not a place" in seen.answers[3]
    assert len(seen.replies[4]) == 1
    assert seen.to(5) == [9]


def test_one_waits_for_its_module(session: Debug, tmp_path: Path) -> None:
    write_script(tmp_path, "class Tool {\n  static use() { 1 }\n}\n\nTool.use()", "lib/tool.wren")
    seen = session('import "./lib/tool"', "b lib/tool.wren:4; b use; c; c")
    assert seen.answers[0] == "Breakpoint 1 at lib/tool.wren:4 (not loaded yet)"
    assert seen.answers[2].startswith("Breakpoint 1 at lib/tool.wren:4 (moved to line 5)")
    assert seen.to(2) == [5, 2]


def test_a_bare_line_is_in_the_frames_file_alone(session: Debug, tmp_path: Path) -> None:
    write_script(tmp_path, "1\n2", "lib/main.wren")
    seen = session('import "./lib/main"\n2', "b 2; c")
    assert seen.answers[1] == "Breakpoint 1, main.(script) at main:2"


def test_one_reaches_a_module_that_an_expression_loaded(session: Debug, tmp_path: Path) -> None:
    write_script(tmp_path, "var Use = Fn.new {\n  1\n}", "tool.wren")
    source = 'var load = Fn.new {\n  import "./tool" for Use\n  return Use\n}\nload.call().call()'
    seen = session(source, "b tool:2; n; p load.call(); c")
    assert seen.replies[2][-1] == "Breakpoint 1 at tool:2"
    assert seen.answers[3].endswith("at tool:2")


def test_one_is_in_every_copy_of_a_class(session: Debug) -> None:
    source = """
        var make = Fn.new {|base|
          class Made is base {
            construct new(size) { _size = size }
            size { _size }
          }
          return Made
        }
        var early = make.call(Object).new(1)
        early.size + make.call(early.type).new(2).size
    """
    seen = session(source, "b 9; c; b 4; c; p _size; c; p _size")
    assert seen.answers[4::2] == ["1", "2"]


@pytest.mark.parametrize(
    "header", ["for (x in 1..3) {", "for (x in [1, 2, 3]) {", "while (turns < 3) {"]
)
def test_one_on_a_loop_stops_at_each_test(session: Debug, header: str) -> None:
    source = f"var turns = 0\n{header}\n  turns = turns + 1\n}}\nturns"
    assert session(source, "log 2 {turns}; c").replies[1][:-1] == ["0", "1", "2", "3"]


# Steps

FIBERS = """
    var double = Fn.new {|n|
      return n * 2
    }
    var counter = Fiber.new {
      Fiber.yield(1)
      Fiber.yield(2)
    }
    var first = counter.call()
    var second = double.call(counter.call())
    counter.call()
    System.print(first + second)
"""


def test_next_passes_over_calls_and_fibers(session: Debug) -> None:
    assert session(FIBERS, "n; n; n; n; n").to(0) == [4, 8, 9, 10, 11]


def test_step_goes_into_them_and_comes_back(session: Debug) -> None:
    assert session(FIBERS, "b 8; c; s; s; s; s; s; s; s").to(2) == [5, 8, 9, 6, 9, 2, 9]


def test_next_stays_with_a_fiber_that_yields(session: Debug) -> None:
    seen = session(FIBERS, "b 5; c; n; bt; finish")
    assert line_of(seen.replies[2]) == 6
    assert seen.replies[3][1:] == ["called from another fiber:", "#1 main.(script) at main:9"]
    assert seen.to(4) == [11]


def test_finish_shows_the_result_and_knows_its_own_frame(session: Debug) -> None:
    source = """
        class Math {
          static factorial(n) {
            if (n < 2) return 1
            var rest = factorial(n - 1)
            return n * rest
          }
        }
        System.print([5].map {|n| Math.factorial(n) }.toList)
    """
    seen = session(source, "b 4 if n == 4; c; d; n; p rest; up; finish; finish; bt")
    assert seen.answers[4] == "6"
    assert seen.replies[6][:2] == ["Returned 120", "main.(script).{8} at main:8"]
    assert seen.replies[8] == ["#0 main.(script) at main:8"]


def test_a_step_ends_where_its_error_is_caught(session: Debug) -> None:
    source = "var job = Fiber.new {\n  null.fail\n  1\n}\nvar error = job.try()\nerror"
    assert session(source, "b 2; c; n").to(2) == [5]


# Errors

FAILING = """
    class Job {
      static run(count) {
        var left = count - 1
        Fiber.abort("no fuel for %(left)")
      }
    }
    Fiber.new { Job.run(1) }.try()
    [5].each {|n| Job.run(n) }
"""


def test_an_uncaught_error_stops_with_its_frames(session: Debug) -> None:
    seen = session(FAILING, "c; p left; up; p n; c", status=70)
    assert seen.replies[0][:2] == ["Uncaught error: no fuel for 4", "Job.run(_) at main:4"]
    assert seen.answers[1:] == ["4", "#1 main.(script).{8} at main:8", "5", "no fuel for 4"]
    assert seen.replies[4][-1] == "The program ended with status 70."


def test_an_error_stops_once_though_a_built_in_module_passes_it_on(
    session: Debug, tmp_path: Path
) -> None:
    source = f'import "io" for File\nFile.create("{tmp_path}/out") {{|file|\n  file.missing\n}}'
    seen = session(source, "c; c", status=70)
    assert seen.to(0) == [3]
    assert seen.replies[1][-1] == "The program ended with status 70."


def test_catch_chooses_the_errors(session: Debug) -> None:
    assert session(FAILING, "catch all; c").answers[1] == "Error: no fuel for 0"
    assert session(FAILING, "catch none; c", status=70).answers[1] == "no fuel for 4"


def test_expressions_work_after_a_stack_overflow(session: Debug) -> None:
    source = "class A {\n  static dive(n) { dive(n + 1) }\n}\nA.dive(0)"
    seen = session(source, 'c; p [n > 50].map {|x| x }.join(""); bt', "--max-depth=100")
    assert seen.answers[:2] == ["Uncaught error: Stack overflow.", '"true"']
    assert seen.replies[2][-1].endswith("more frames")


# Values

SCOPES = """
    class Base {
      construct new() { _name = "base" }
      greet { "hello" }
      toString { Fiber.abort("script code ran") }
    }
    class Heir is Base {
      construct new() {
        super()
        _name = "heir"
        __count = 1
      }
      greet { "hi" }
      add(a, b) { a + b }
      work(amount) {
        var shared = 1
        var copied = [amount]
        Fn.new {|extra|
          shared = shared + extra + copied[0] + _name.count
        }.call(10)
        Fn.new {
          System.print([amount, shared, __count, label])
        }.call()
      }
      label { "getter" }
    }
    var label = "variable"
    var limit = 7
    Heir.new().work(100)
"""


def test_scopes(session: Debug) -> None:
    seen = session(SCOPES, "b 18; c; v; g")
    assert seen.replies[2] == [
        "Locals:",
        "extra = 10",
        "Captures:",
        "shared = 1",
        "copied = List(1)",
        "this = Heir instance",
        "Fields:",
        '_name = "heir"',
        '_name (Base) = "base"',
        "Statics:",
        "__count = 1",
    ]
    assert seen.replies[3][1:] == ["Base = Base", "Heir = Heir", 'label = "variable"', "limit = 7"]


EXPRESSIONS = {
    "extra + shared + copied[0] + __count + limit": "119",
    '"%(_name) %(greet) %(super.greet) %(label)"': '"heir hi hello getter"',
    "add(1, 2)": "3",
    "(1..3).reduce {|sum, n| sum + n * extra }": "51",
    "_other": "Error at '_other': Class Heir has no such field.",
    "__other": "Error at '__other': Class Heir has no such field.",
    "Missing": "Error at 'Missing': Variable is used but not defined.",
    "1 +": "Error at end of file: Expected expression.",
    "toString": "script code ran",
    "Fiber.yield()": "Cannot yield across a native call.",
    "Fiber.suspend()": "Cannot suspend across a native call.",
    '"\\e[2J"': '"\\x1b[2J"',
}


def test_expressions_see_what_the_frame_does_and_harm_nothing(session: Debug) -> None:
    seen = session(SCOPES, "b 18; c\n" + "".join(f"p {text}\n" for text in EXPRESSIONS) + "c")
    assert seen.answers[2:-1] == list(EXPRESSIONS.values())
    assert seen.stdout == "[100, 115, 1, getter]\n"


def test_a_block_without_this_says_so(session: Debug) -> None:
    source = (
        "class A {\n  static f() {\n    __x = 1\n    Fn.new {\n      1\n    }.call()\n  }\n}\nA.f()"
    )
    seen = session(source, "b 5; c; p this; p __x")
    assert seen.answers[2:] == ["Error at 'this': This block has not captured 'this'.", "1"]


def test_assignments_reach_the_program(session: Debug) -> None:
    commands = 'b 18; c; p extra = 20; p shared = 2; p copied = [0]; p _name = ""; p __count = 9'
    assert session(SCOPES, f"{commands}; up; p amount = 5; c").stdout == "[5, 22, 9, getter]\n"


def test_assigning_to_one_of_several_copies_says_so(session: Debug) -> None:
    commands = "b 18; c; p extra = 2; p shared = 2; p copied = [0]; up; p shared = 3; p amount = 5"
    seen = session(SCOPES, commands)
    warning = "Only this copy of '{}' has changed. Each block that captured it has its own."
    warnings = [line for reply in seen.replies for line in reply if "copy" in line]
    assert warnings == [warning.format("copied"), warning.format("amount")]
    assert seen.replies[-1] == ["5", warnings[1]]


def test_assignments_reach_a_hot_loop(session: Debug) -> None:
    source = """
        var Rate = 1
        var sum = Fn.new {|add|
          var total = 0
          for (i in 1..2000) total = total + add.call(i) * Rate
          return total
        }
        System.print(sum.call {|i|
          if (i == 1000) {
            return 1
          }
          return 1
        })
    """
    assert session(source, "b 9; c; p Rate = 2; up; p total = 0; c").stdout == "2002\n"


@pytest.mark.parametrize("endless", ["(1..1e15).count {|n| true }", "Thread.sleep(1e9)"])
def test_an_endless_expression_is_given_up(tmp_path: Path, endless: str) -> None:
    seen = debug(tmp_path, 'import "thread" for Thread\nSystem.print(1)', f"n; p {endless}; c")
    assert seen.answers[1] == "The expression took too long, and was stopped."
    assert seen.stdout == "1\n"


def test_an_expression_that_fills_the_heap_spares_the_dump_of_a_full_one(tmp_path: Path) -> None:
    flags = "--max-heap=4M", f"--heap-dump-on-oom={tmp_path / 'full.hprof'}"
    seen = debug(tmp_path, "System.print(1)", "p List.filled(1e7, 0); c", *flags)
    assert (seen.replies[0], seen.stdout) == (["Out of memory."], "1\n")
    assert not (tmp_path / "full.hprof").exists()


@pytest.mark.parametrize("ending", ["kept.fail", "kept"])
def test_an_expression_may_end_the_chosen_fiber(session: Debug, ending: str) -> None:
    source = f"""
        var job = Fn.new {{|kept| Fiber.new {{ Fiber.yield() || {ending} }} }}.call([])
        job.call()
        System.print(job.isDone)
    """
    seen = session(source, "b 3; c; t 2; p job.try(); p kept; v; bt; t 1; c")
    assert seen.answers[4:7] == ["that frame has ended"] * 2 + ["The thread is outside any script."]
    assert seen.stdout == "true\n"


def test_an_expression_may_end_the_program(tmp_path: Path) -> None:
    seen = debug(tmp_path, 'import "os" for Process\n1', "n; p Process.exit(3)", status=3)
    assert seen.answers[1] == "the program is ending"


def test_large_values_are_paged_and_cycles_end(session: Debug) -> None:
    source = """
        var list = List.filled(1e6, 0)
        var map = {}
        for (i in 0..30) map[i] = i
        map.remove(0)
        var ring = []
        ring.add(ring)
        ring
    """
    seen = session(source, "b 7; c; p list; more; p map; more; more; tree ring")
    assert seen.replies[2][-2:] == ["[19] = 0", "... 999,980 more"]
    assert seen.replies[3][0] == "[20] = 0"
    assert seen.replies[5] == [f"[{i}] = {i}" for i in range(21, 31)]
    assert seen.replies[6:] == [["There is no more."], ["List(1)", *["[0] = List(1)"] * 3]]


def test_a_parked_fiber_can_be_seen_and_changed(session: Debug) -> None:
    source = """
        var job = Fiber.new {
          var kept = "old"
          Fiber.yield()
          System.print(kept)
        }
        job.call()
        job.call()
    """
    seen = session(source, 'b 7; c; threads; t 2; p kept = kept + "er"; c')
    assert seen.replies[2] == ["* 1 main", "2 fiber parked in main.(script).{1} at main:3"]
    assert seen.stdout == "older\n"


def test_why(session: Debug) -> None:
    source = 'var cache = {"a": [[]]}\nvar other = [[cache["a"][0]]].map {|x| x }\nother'
    seen = session(source, 'b 3; c; why cache["a"][0]; why 1')
    assert seen.replies[2][3:6] == [
        "variable cache -> Map(1)",
        'entry ["a"] -> List(1)',
        "element [0] -> List(0)",
    ]
    assert "variable other -> MapSequence instance" in seen.replies[2][6:]
    assert "not an object" in seen.replies[3][-1]


def test_list_goes_on_from_where_it_was(tmp_path: Path) -> None:
    seen = debug(tmp_path, SHOP, "l; l; l; l 13; l other:1")
    assert (seen.replies[0][0], seen.replies[1][0]) == ("-> 1 | class Item {", "12 | }")
    assert seen.answers[2:] == [
        "main has 18 lines.",
        "8 | scaled(by) {",
        "No module that is loaded is named 'other'.",
    ]


def test_quit_ends_the_program_and_detach_does_not(tmp_path: Path) -> None:
    assert debug(tmp_path, SHOP, "b 16; c; quit").stdout == ""
    assert debug(tmp_path, SHOP, "b 16; c; detach").stdout == TOTAL


def test_the_front_ends_exclude_each_other(tmp_path: Path) -> None:
    script = write_script(tmp_path, "")
    assert "only one of" in run("--debug", "--step", script, status=64).stderr
    assert "for ever" in run("--debug-wait", "--no-attach", script, status=64).stderr

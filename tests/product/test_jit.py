"""Compiled code does what the interpreter does, and can be stopped and seen as that can."""

import re
from collections import Counter
from pathlib import Path

import hot_programs
import pytest
from harness import NESTBOX, ONE_CPU, Result, run, run_command, write_script
from profile_support import Stacks, read_folded, share_under

COLLECTORS = ["--gc=boehm", "--gc=concurrent"]


def compiled(folder: Path, source: str, *flags: str, status: int = 0) -> Result:
    return run("--jit=on", *flags, write_script(folder, source), status=status)


@pytest.mark.parametrize("seed", range(40))
def test_a_generated_program_runs_as_in_the_interpreter(seed: int, tmp_path: Path) -> None:
    hot_programs.compare(seed, tmp_path, [COLLECTORS[seed % 2]])


@pytest.mark.parametrize("seed", range(40, 44))
def test_a_generated_program_survives_stress(seed: int, tmp_path: Path) -> None:
    hot_programs.compare(seed, tmp_path, [COLLECTORS[seed % 2], "--gc-stress"])


@pytest.mark.parametrize("limit", [16, 17, 18, 700, 2001, 2002, 2003])
def test_the_stack_overflows_at_the_same_depth(limit: int, tmp_path: Path) -> None:
    script = write_script(
        tmp_path,
        """
        class Dive {
          static down(n) { 1 + step(__depth = n) }
          static step(n) { onward(n + 1) }
          static onward(n) { down(n + 1) }
          static depth { __depth }
        }
        var depths = {}
        for (turn in 1..300) {
          Fiber.new { Dive.down(0) }.try()
          depths[Dive.depth] = true
        }
        System.print(depths)
        Dive.down(0)
        """,
    )
    results = [
        run(f"--jit={mode}", f"--max-depth={limit}", script, status=70)
        for mode in ("off", "on", "always")
    ]
    assert results[0].stderr.startswith("Stack overflow.")
    assert len({(result.stdout, result.stderr) for result in results}) == 1


def test_remainders_on_both_sides_of_32_bits(tmp_path: Path) -> None:
    edges = [1, 7, 2**32 - 1, 2**32, 2**32 + 1, 2**40 + 3, 2**50 - 1]
    source = f"""
        var edges = {edges}
        var sum = 0
        for (i in 0...300) for (a in edges) for (b in edges) sum = (sum + a % b) % 1000000007
        System.print(sum)
        """
    expected = 300 * sum(a % b for a in edges for b in edges) % 1000000007
    assert compiled(tmp_path, source).stdout == f"{expected}\n"


@pytest.mark.parametrize("rounding", ["floor", "truncate"])
@pytest.mark.parametrize("divisor", ["b", "7"])
def test_rounded_quotients_of_whole_numbers(rounding: str, divisor: str, tmp_path: Path) -> None:
    edges = [1, 7, 2**32 - 1, 2**32, 2**32 + 1, 2**40 + 3, 2**52 - 1]
    source = f"""
        var divide = Fn.new {{|a, b| a % 1 == 0 ? (a / {divisor}).{rounding} : null }}
        var edges = {edges}
        var sum = 0
        for (i in 0...1000) for (a in edges) for (b in edges) {{
          sum = (sum + divide.call(a, b)) % 1000000007
        }}
        var oddOnes = [[-9, 7], [-1, 7], [9, -7], [0, -7], [9, 0], [9, 0.5]]
        for (i in 0..1000) {{
          for (pair in i < 1000 ? [[9, 7]] : oddOnes) {{
            var quotient = divide.call(pair[0], pair[1])
            if (i == 1000) System.write("%(quotient) ")
          }}
        }}
        System.print(sum)
        """
    total = 1000 * sum(a // (b if divisor == "b" else 7) for a in edges for b in edges)
    odd_ones = {
        ("floor", "b"): "-2 -1 -2 -0 infinity 18",
        ("truncate", "b"): "-1 -0 -1 -0 infinity 18",
        ("floor", "7"): "-2 -1 1 0 1 1",
        ("truncate", "7"): "-1 -0 1 0 1 1",
    }
    expected = f"{odd_ones[rounding, divisor]} {total % 1000000007}\n"
    assert compiled(tmp_path, source).stdout == expected


def test_spin_waits_end(tmp_path: Path) -> None:
    source = """
        import "thread" for Thread
        class Flag {
          construct new() {}
          isSet { _isSet }
          set() { _isSet = true }
        }
        var Variable = false
        var Turns = 0
        var flag = Flag.new()
        var list = [false]
        var grown = []
        var map = {}
        var waiter = Thread.start {
          while (!Variable) Turns = Turns + 1
          while (!flag.isSet) Turns = Turns + 1
          while (!list[0]) Turns = Turns + 1
          while (grown.count == 0) Turns = Turns + 1
          while (!map[1]) Turns = Turns + 1
          return "done"
        }
        for (release in [Fn.new { Variable = true }, Fn.new { flag.set() }, Fn.new { list[0] = 1 },
            Fn.new { grown.add(1) }, Fn.new { map[1] = 1 }]) {
          var enough = Turns + 50000
          while (Turns < enough) {}
          release.call()
        }
        System.print(waiter.join())
        """
    assert compiled(tmp_path, source).stdout == "done\n"


def test_another_thread_may_assign_to_what_was_taken_for_a_constant(tmp_path: Path) -> None:
    source = """
        import "thread" for Thread
        class Gate {
          static state { __state }
          static state=(value) { __state = value }
        }
        Gate.state = "shut"
        var Turns = 0
        var waiter = Thread.start {
          while (Gate.state == "shut") Turns = Turns + 1
          return Gate.state
        }
        while (Turns < 50000) {}
        Gate.state = "open"
        System.print(waiter.join())
        """
    assert compiled(tmp_path, source).stdout == "open\n"


@pytest.mark.parametrize(
    ("maker", "taking"),
    [
        ('Meta.compileExpression("\\"Mortal\\"")', "Held[0].call()"),
        ("define()", "Held[0].type"),
        ("define().type", "Held[0]\nkept.toString"),
    ],
)
def test_a_constant_outlives_its_source_while_another_thread_collects(
    maker: str, taking: str, tmp_path: Path
) -> None:
    # Only the last turn lets go of the source, and waits. It has no path that is new. The other
    # locals are there to overwrite each machine register.
    source = f"""
        import "meta" for Meta
        import "thread" for Thread
        var Held = [null, null]
        var Made = [0]
        var Goal = [0]
        var Spare = [1]
        class Test {{
          static define() {{
            class Mortal {{
              construct new() {{ __text = "Mor" + "tal" }}
              static toString {{ __text }}
            }}
            return Mortal.new()
          }}
          static make() {{ Held[0] = {maker} }}
          static wipe({", ".join("abcdefghijklmnop")}) {{ a.toString }}
          static wait(last) {{
            var kept = {taking}
            Held[0] = Held[last]
            {"".join(f"var {name} = Spare[0]{chr(10)}" for name in "abcdefghi")}
            Goal[0] = Made[0] + last * 200000
            var turns = 0
            while ((Made[0] - Goal[0]).min((turns = turns + 1) - 4) < 0) {{
              {"".join(f"Spare[0] = {name}{chr(10)}" for name in "abcdefghi")}
            }}
            return kept
          }}
          static turn(n) {{
            wipe({", ".join("0" * 16)})
            var kept = wait((n / 200).floor)
            if (n == 200) System.print(kept)
          }}
        }}
        var churner = Thread.start {{
          while (Goal[0] >= 0) {{
            if (Made[0] < Goal[0]) ["junk", "junk %(Made[0] = Made[0] + 1)"]
          }}
        }}
        for (round in 1..3) {{
          Test.make()
          for (n in 0..200) {{
            if (n == 100) System.gc()
            Test.turn(n)
          }}
        }}
        Goal[0] = -1
        churner.join()
        """
    result = run("--jit=always", "--gc=boehm", write_script(tmp_path, source))
    assert result.stdout == "Mortal\n" * 3


@pytest.mark.parametrize(
    "endless",
    [
        "while (true) {}",
        "for (i in 0..1e15) {}",
        "class Tree {\n static fork(n) { n > 0 && fork(n - 1) || n > 0 && fork(n - 1) }\n}\n"
        "Tree.fork(99)",
        "var other = Fiber.new {\n while (true) Fiber.yield()\n}\nwhile (true) other.call()",
    ],
)
def test_a_timeout_reaches_any_loop(endless: str, tmp_path: Path) -> None:
    assert "imed out" in compiled(tmp_path, endless, "--timeout=50ms", status=70).stderr


def profile_on_one_core(folder: Path, source: str) -> Stacks:
    """There the sampler must interrupt the script, whatever the kernel."""
    flags = ["--jit=on", f"--profile={folder / 'cpu.folded'}"]
    run_command([*ONE_CPU, NESTBOX, *flags, write_script(folder, source)])
    return read_folded(folder / "cpu.folded")


def test_samples_go_to_inlined_methods(tmp_path: Path) -> None:
    source = """
        class Work {
          static heavy(x) { ((x + 1).sqrt + 2).sqrt / (x + 3).sqrt / (x + 4).sqrt / (x + 5).sqrt }
          static light(x) { x }
          static all() {
            var sum = 0
            for (i in 0...8000000) {
              sum = light(sum)
              sum = heavy(sum)
            }
          }
        }
        Work.all()
        """
    stacks = profile_on_one_core(tmp_path, source)
    assert share_under(stacks, "Work.all()", "Work.heavy(_)") > 50


def test_a_built_in_method_is_seen_just_before_a_call(tmp_path: Path) -> None:
    too_long_to_inline = "\n".join(["System.print(x + x * x - x)"] * 10)
    source = f"""
        class Work {{
          static pass(x) {{
            if (x < 2) return x
            {too_long_to_inline}
          }}
        }}
        for (i in 1..3e6) Work.pass((i * 1e9).sin)
        """
    assert share_under(profile_on_one_core(tmp_path, source), "Num.sin") > 30


def test_a_method_that_only_compares_is_seen(tmp_path: Path) -> None:
    source = """
        class Work {
          static isLow(x) {
            if (x < 0.5) return true
            return false
          }
          static all(tosses) {
            var low = 0
            for (round in 1..100) for (x in tosses) low = low + (isLow(x) ? 1 : 2)
          }
        }
        import "random" for Random
        var random = Random.new(1)
        Work.all((1..200000).map { random.float() }.toList)
        """
    stacks = profile_on_one_core(tmp_path, source)
    assert share_under(stacks, "Work.all(_)", "Work.isLow(_)") > 10


def test_allocation_samples_count_what_is_allocated_in_line(tmp_path: Path) -> None:
    source = """
        class Pair {
          construct new(a, b, c) { _a = _b = _c = a }
        }
        class Make {
          static pair() { Pair.new(1, 2, 3) }
          static list() { [1, 2, 3, 4, 5] }
        }
        for (i in 0...8000000) {
          Make.pair()
          Make.list()
        }
        """
    compiled(tmp_path, source, f"--alloc-profile={tmp_path / 'new.folded'}")
    by_maker: Counter[str] = Counter()
    for stack, size in read_folded(tmp_path / "new.folded").items():
        by_maker[next((frame for frame in stack if frame.startswith("Make.")), "")] += size
    assert by_maker["Make.pair()"] == pytest.approx(32 * 8e6, rel=0.2)
    assert by_maker["Make.list()"] == pytest.approx(64 * 8e6, rel=0.2)


def test_compiling_goes_on_after_a_loop_that_kept_leaving(tmp_path: Path) -> None:
    source = """
        class Work {
          static fail() {
            var caught = 0
            for (i in 1..100000) if (Fiber.new { Fiber.abort("no") }.try()) caught = caught + 1
            return caught
          }
          static add() {
            var sum = 0
            for (i in 1..100000) sum = sum + i
            return sum
          }
        }
        System.print("%(Work.fail()) %(Work.add())")
    """
    result = compiled(tmp_path, source, "--jit-log")
    assert result.stdout == "100000 5000050000\n"
    assert re.search(r"Work.add\(\) at .*: compiled", result.stderr)

"""--step on a terminal."""

import signal
from pathlib import Path

import pytest
from harness import NESTBOX, write_script
from terminal import CTRL_C, CTRL_D, Terminal

PROGRAM = """
    class Node {
      construct new(next) { _next = next }
      next { _next }
    }
    var Cache = {"users": []}

    var remember = Fn.new {|count|
      var node = Node.new(null)
      Cache["users"].add(Node.new(node))
      System.print("kept %(count)")
      var lonely = [count]
      return lonely
    }
    remember.call(1)
    remember.call(2)
    System.print("done")
"""


class Session(Terminal):
    def __init__(self, folder: Path, source: str = PROGRAM, redirect: str = "") -> None:
        path = write_script(folder, source)
        command: list[str | Path] = ["sh", "-c", f'exec "$@" {redirect}', "sh"]
        super().__init__([*command, NESTBOX, "--step", path], cwd=folder, columns=200)

    def __enter__(self) -> "Session":
        return self

    def ask(self, command: str) -> list[str]:
        """Type a command at the prompt, and return what is printed up to the next one."""
        self.wait_for_line("(step)")
        row = self.row
        self.type(command + "\n")
        self.wait_until(lambda: self.row > row and self.lines[-1] == "(step)")
        return [" ".join(line.split()) for line in self.lines[row + 1 : -1]]

    def line_after(self, command: str) -> int:
        self.ask(command)
        return int(self.ask("stack")[0].rpartition(":")[2])

    def end_with(self, keys: str) -> int:
        self.wait_for_line("(step)")
        self.type(keys)
        return self.finish()


def test_steps_by_instruction(tmp_path: Path) -> None:
    with Session(tmp_path) as session:
        ran, upcoming = session.ask("")
        assert ran.startswith("0000 CONSTANT") and ran.endswith("wrote r1=Object")
        assert upcoming.startswith("next ") and upcoming.endswith("read r1=Object")
        for command in ["step 3", ""]:
            assert sum(line[:4].isdigit() for line in session.ask(command)) == 3


def test_steps_by_line_into_and_over_calls(tmp_path: Path) -> None:
    with Session(tmp_path) as session:
        commands = ["next 3", "line", "line", "line", "next", "next", "next", "next", "next"]
        lines = [session.line_after(command) for command in commands]
        assert lines == [14, 8, 2, 9, 10, 11, 12, 15, 16]


def test_breakpoints_stack_and_locals(tmp_path: Path) -> None:
    with Session(tmp_path) as session:
        assert session.ask("break 11") == ["Will stop at main:11"]
        for count in (1, 2):
            reply = session.ask("continue")
            assert reply[:2] == [f"kept {count}", "Breakpoint at main:11, in main.(script).{7}"]
            assert session.ask("locals") == [f"count = {count}", "node = Node instance"]
        assert session.ask("stack") == [
            "#0 main.(script).{7} at main:11",
            "#1 main.(script) at main:15",
        ]
        assert session.ask("print Cache") == ["Cache = Map(1)", '["users"] = List(2)']
        assert session.ask("delete main.wren:11") == ["Will no longer stop at main:11"]
        assert session.ask("break") == ["There are no breakpoints."]
        assert session.end_with("c\n") == 0
        assert session.lines[-2] == "done"


@pytest.mark.parametrize(
    ("code", "stops"),
    [
        ("for (i in 1..3) t = t + i", 4),
        ("while (t < 3) t = t + [1].count", 4),
        ("for (i in [1, 2]) {\n  t = t + i\n}", 3),
        ("t = t.min(\n  1)", 2),
    ],
)
def test_a_breakpoint_stops_each_time_that_its_line_begins(
    tmp_path: Path, code: str, stops: int
) -> None:
    with Session(tmp_path, f"var t = 0\n{code}\nt = 0") as session:
        session.ask("break 2")
        session.ask(f"break {3 + code.count(chr(10))}")
        assert [session.line_after("continue") == 2 for _ in range(stops + 1)] == [True] * stops + [
            False
        ]


def test_fibers_that_ran_unseen_have_numbers(tmp_path: Path) -> None:
    source = "Fiber.new {}.call()\nFiber.new {}.call()\nFiber.new { 1 }.call()"
    with Session(tmp_path, source) as session:
        session.ask("break 3")
        session.ask("continue")
        assert "== start fiber 4 in main.(script).{3}" in session.ask("line")


def test_threads_take_turns_at_the_prompt(tmp_path: Path) -> None:
    source = """
        import "thread" for Thread
        var work = Fn.new {
          return 1
        }
        for (thread in (1..4).map {|n| Thread.start("w%(n)", work) }.toList) thread.join()
        work = null
    """
    with Session(tmp_path, source) as session:
        session.ask("break 3")
        session.ask("break 6")
        stops = [session.ask("continue")[1].split()[0] for _ in range(5)]
        assert sorted(stops) == ["6", "[w1]", "[w2]", "[w3]", "[w4]"]


def test_why(tmp_path: Path) -> None:
    with Session(tmp_path) as session:
        session.ask("break 12")
        session.ask("continue")
        reply = session.ask("why node")
        assert reply[:4] == [
            "node = Node instance",
            "The shortest path from a root:",
            "local node in frame #0 of thread main -> Node instance",
            "The shortest by any other name:",
        ]
        assert reply[5:] == [
            "variable Cache -> Map(1)",
            'entry ["users"] -> List(1)',
            "element [0] -> Node instance",
            "field _next -> Node instance",
        ]
        assert session.ask("why lonely")[-1] == "Nothing else holds it."
        assert "not an object" in session.ask("why count")[-1]
        assert "The nearest instance:" in session.ask("why Node")


def test_why_shortens_a_long_path(tmp_path: Path) -> None:
    source = "var tail = []\nvar head = tail\nfor (i in 1..5000) head = [head]\nhead = head"
    with Session(tmp_path, source) as session:
        session.ask("break 4")
        session.ask("continue")
        assert "... 4,986 more links ..." in session.ask("why tail")


def test_bad_commands_are_explained(tmp_path: Path) -> None:
    with Session(tmp_path) as session:
        assert session.ask("contnue")[-1] == "Did you mean 'continue'?"
        assert session.ask("step -1") == ["'-1' is not a count from 1 up."]
        assert session.ask("break x") == ["'x' is not a line, such as 12 or main:12."]
        assert session.ask("break 6") == ["No code is at main:6"]
        assert session.ask("why") == ["Usage: why NAME"]
        assert session.ask("why ghost") == ["No variable here is named 'ghost'."]
        assert any(line.startswith("w why NAME") for line in session.ask("help"))


def test_builtins_can_be_entered(tmp_path: Path) -> None:
    with Session(tmp_path, "System.print(1)") as session:
        session.ask("builtins")
        session.ask("line")
        assert session.ask("stack")[0].startswith("#0 System.print(_)")


def test_ways_to_leave(tmp_path: Path) -> None:
    for keys, status in [("quit\n", 0), (CTRL_D, 0), (CTRL_C, -signal.SIGINT)]:
        with Session(tmp_path) as session:
            assert session.end_with(keys) == status
            assert "done" not in session.lines


ECHO = 'import "io" for Stdin\nSystem.print("got " + Stdin.readLine())'


def test_redirected_input_is_the_scripts(tmp_path: Path) -> None:
    (tmp_path / "input").write_text("quit\n")
    with Session(tmp_path, ECHO, "< input") as session:
        assert session.end_with("continue\n") == 0
        assert "got quit" in session.lines


def test_input_typed_ahead_is_the_scripts(tmp_path: Path) -> None:
    with Session(tmp_path, ECHO) as session:
        assert session.end_with("continue\nquit\n") == 0
        assert "got quit" in session.lines


def test_prompt_works_while_the_script_is_in_raw_mode(tmp_path: Path) -> None:
    source = 'import "io" for Stdin\nStdin.isRaw = true\nSystem.print(Stdin.readByte())'
    with Session(tmp_path, source) as session:
        assert session.line_after("next 2") == 3
        assert not session.is_raw
        session.type("continue\r")
        session.wait_until(lambda: session.is_raw)
        session.type("A")
        assert session.finish() == 0
        assert "65" in session.lines

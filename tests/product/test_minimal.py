"""build/minimal, the VM without its runtime, runs a script and says how that ended."""

from pathlib import Path

import pytest
from harness import BUILD, run_command, write_script

MINIMAL = BUILD / "minimal"


def test_a_frame_loop_with_fibers_and_garbage(tmp_path: Path) -> None:
    source = """
        var actor = Fiber.new {
          while (true) Fiber.yield((1..100).map {|n| "%(n)" }.toList)
        }
        var count = 0
        for (frame in 1..5000) count = count + actor.call().count
        System.gc()
        System.print(count)
        Fiber.suspend()
    """
    result = run_command([MINIMAL, write_script(tmp_path, source)])
    assert (result.stdout, result.stderr) == ("500000\n", "")


def test_it_has_meta_and_random(tmp_path: Path) -> None:
    source = """
        import "meta" for Meta
        import "random" for Random
        Meta.eval("System.print(Random.new(1).int(7, 8))")
    """
    assert run_command([MINIMAL, write_script(tmp_path, source)]).stdout == "7\n"


def test_a_file_is_found_from_its_importer_and_runs_once(tmp_path: Path) -> None:
    write_script(tmp_path, 'System.print("once")\nvar Answer = 42', "answer.wren")
    write_script(tmp_path, 'import "../main"\nimport "../answer" for Answer', "lib/relay.wren")
    source = 'import "./answer"\nimport "./lib/relay" for Answer\nSystem.print(Answer)'
    write_script(tmp_path, source)
    assert run_command([MINIMAL, "main.wren"], cwd=tmp_path).stdout == "once\n42\n"


def test_an_error_has_its_trace(tmp_path: Path) -> None:
    source = """
        class Engine {
          static start() { Fiber.abort("no fuel") }
        }
        Engine.start()
    """
    script = write_script(tmp_path, source).resolve()
    assert run_command([MINIMAL, script], status=70).stderr.splitlines() == [
        "no fuel",
        f"[{script} line 2] in start()",
        f"[{script} line 4] in (script)",
    ]


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        ("var = 1", 65, "line 1] Error at '=': Expect variable name."),
        ('import "io"', 70, "Could not load module 'io'."),
        ('import "./absent"', 70, "Could not load module './absent'."),
        ("var F\nF = Fn.new { 1 + F.call() }\nF.call()", 70, "Stack overflow."),
        ("class Host {\n  foreign static call()\n}", 70, "Could not find foreign method"),
    ],
)
def test_a_script_that_fails(source: str, status: int, message: str, tmp_path: Path) -> None:
    assert message in run_command([MINIMAL, write_script(tmp_path, source)], status=status).stderr


def test_no_script(tmp_path: Path) -> None:
    assert "usage: minimal SCRIPT" in run_command([MINIMAL], status=64).stderr
    assert "absent.wren" in run_command([MINIMAL, tmp_path / "absent.wren"], status=66).stderr


def test_lost_output_is_a_failure(tmp_path: Path) -> None:
    script = write_script(tmp_path, "System.print(1)")
    result = run_command(["sh", "-c", '"$0" "$1" > /dev/full', MINIMAL, script], status=74)
    assert "cannot write to standard output" in result.stderr

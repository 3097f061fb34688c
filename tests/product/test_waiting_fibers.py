"""Fibers that wait: in thread dumps, Fiber.print, --timeout and wall profiles."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import Process, run, start, write_script
from profile_support import read_folded, weight_under

# The fiber that runs last ends, so that no waiter's frames are left on the thread.
SERVER = """
    import "io" for Stdin, Stdout
    import "scheduler" for Scheduler
    import "timer" for Timer
    class App {
      static serve(id) {
        var label = "client %(id)"
        Timer.sleep(1e6 + 1e5 * id)
      }
      static listen() { Stdin.readLine() }
      static stuck() { Fiber.new { Timer.sleep(1e7) }.call() }
      static generate(next) {
        var bump = Fn.new { next = next + 1 }
        bump.call()
        Fiber.yield()
      }
    }
    var generator = Fiber.new { App.generate(41) }
    generator.call()
    for (id in 1..3) Scheduler.add { App.serve(id) }
    Scheduler.add { App.listen() }
    Scheduler.add {
      System.print("ready")
      Stdout.flush()
    }
    App.stuck()
"""


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Process]:
    with start(write_script(tmp_path, SERVER)) as process:
        process.wait_for_line("ready")
        yield process


def groups(text: str) -> dict[str, str]:
    """Each group's heading, under the innermost method of App in its stack."""
    found = re.findall(r"^ *(\d+ fibers? .*):\n((?:.+\n)+)", text, re.M)
    return {
        re.findall(r"App\.(\w+)", stack)[0]: heading for heading, stack in found if "App." in stack
    }


@pytest.mark.parametrize("command", ["Thread.print", "Fiber.print"])
def test_waiters_are_grouped_with_what_they_wait_for(server: Process, command: str) -> None:
    text = run("ctl", server.pid, command).stdout
    shown = groups(text)
    assert re.match(
        r'3 fibers waiting for a timer on thread "main" \(.* to .* left', shown["serve"]
    )
    assert shown["listen"] == '1 fiber waiting to read descriptor 0 on thread "main"'
    assert shown["stuck"].startswith("1 fiber waiting for a timer")
    assert text.count("App.stuck()(") == 1  # The caller is part of its callee's stack.
    parked = "1 fiber waiting to be resumed" if command == "Fiber.print" else None
    assert shown.get("generate") == parked
    assert " = " not in text


def test_arguments_and_locals_are_shown_on_request(server: Process) -> None:
    for command in ("Thread.print", "Fiber.print"):
        text = run("ctl", server.pid, command, "-locals").stdout
        assert re.search(r'App.serve\(_\).*\n(\t\t.*\n)?\t\tid = 2\n\t\tlabel = "client 2"\n', text)
    assert "\t\tnext = 42\n" in text


def test_a_timeout_shows_the_waiters(tmp_path: Path) -> None:
    source = SERVER.replace("Scheduler.add { App.listen() }", "")
    report = run("--timeout=1s", write_script(tmp_path, source), status=70).stderr
    assert re.search(r"\n3 fibers waiting for a timer .*:\n\[\S+ line 7\] in serve\(_\)\n", report)
    assert "in stuck()\n" in report


@pytest.mark.parametrize("count", [2, 200])
def test_wall_time_goes_to_each_method_that_waits(tmp_path: Path, count: int) -> None:
    source = f"""
        import "debug" for Debug
        import "scheduler" for Scheduler
        import "timer" for Timer
        class App {{
          static serve() {{ Timer.sleep(1e6) }}
          static rest() {{ Timer.sleep(200) }}
        }}
        for (i in 1..{count}) Scheduler.add {{ App.serve() }}
        Scheduler.add {{ Debug.startProfile("p.folded") }}
        App.rest()
        Debug.stopProfile()
        Fiber.abort("done")
    """
    options = ["--profile-mode=wall", "--profile-interval=200us"]
    run(*options, write_script(tmp_path, source), cwd=tmp_path, status=70)
    stacks = read_folded(tmp_path / "p.folded")
    serving = weight_under(stacks, "App.serve()", "Timer.sleep(_)")
    assert serving > count * 50_000
    assert weight_under(stacks, "Scheduler.runNext_()") < serving / count / 2
    if count == 2:  # Among many, one is sampled only now and then.
        assert weight_under(stacks, "main.(script)", "App.rest()") > 50_000


def test_a_waiter_may_be_run_elsewhere_while_it_is_sampled(tmp_path: Path) -> None:
    source = """
        import "scheduler" for Scheduler
        import "thread" for Thread
        import "timer" for Timer
        class Dive {
          static down(depth) { depth == 0 ? Fiber.yield() : down(depth - 1) }
        }
        var stolen = null
        Scheduler.add {
          stolen = Fiber.current
          Timer.sleep(1e6)
          while (true) for (depth in 0..40) Dive.down(depth)
        }
        Timer.sleep(1)
        Thread.start {
          for (i in 0..3e5) stolen.call()
        }.join()
        Fiber.abort("done")
    """
    options = ["--profile=p.folded", "--profile-mode=wall", "--profile-interval=20us"]
    result = run(*options, write_script(tmp_path, source), cwd=tmp_path, status=70)
    assert result.stderr.startswith("done\n")

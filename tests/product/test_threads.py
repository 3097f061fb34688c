"""Threads at work: races, their output and errors, and the thread dump.

The `thread` module's own behaviour is in tests/scripts/thread. NESTBOX_STRESS_SECONDS makes the
races last longer.
"""

import os
import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, IS_CONCURRENT, ROOT, advised_for_huge_pages_mb, run, start, write_script

# `make tsan` checks the runtime's own state, on which scripts that race on purpose have no bearing.
not_under_tsan = pytest.mark.skipif(BUILD.name == "tsan", reason="races on purpose")


@not_under_tsan
def test_races_neither_crash_nor_forge_a_value(tmp_path: Path) -> None:
    seconds = float(os.environ.get("NESTBOX_STRESS_SECONDS", "1.5"))
    count = 60
    for n in range(count):
        source = f'import "./module{(n + 7) % count}"\nclass C {{ m{n}() {{}} }}\n'
        write_script(tmp_path, f'{source}System.print("loaded {n}")\n', f"module{n}.wren")
    script = write_script(tmp_path, (ROOT / "tests/product/threads/races.wren").read_text())
    lines = run(script, str(seconds), count, timeout=seconds + 120).stdout.splitlines()
    assert lines[-2:] == ["forged: []", "lost under the monitor: 0"]
    assert sorted(lines[:-2]) == sorted(f"loaded {n}" for n in range(count))


def test_totals_are_exact_under_a_monitor_and_through_channels(tmp_path: Path) -> None:
    source = """
        import "thread" for Channel, Monitor, Thread
        var monitor = Monitor.new()
        var channel = Channel.new(3)
        var total = 0
        var senders = (1..4).map { Thread.start { (1..2000).each {|n| channel.send(n) } } }.toList
        var receivers = (1..4).map {
          return Thread.start {
            var n
            while (n = channel.receive()) monitor.synchronize { total = total + n }
          }
        }.toList
        senders.each {|thread| thread.join() }
        channel.close()
        receivers.each {|thread| thread.join() }
        System.print(total)
    """
    assert run(write_script(tmp_path, source)).stdout == f"{4 * sum(range(2001))}\n"


def test_a_storm_of_interrupts_leaves_a_monitor_and_a_channel_usable(tmp_path: Path) -> None:
    source = """
        import "thread" for Channel, Monitor, Thread
        var monitor = Monitor.new()
        var channel = Channel.new(2)
        for (round in 1..100) {
          var threads = [
            Fn.new { channel.send(1) },
            Fn.new { channel.receive() },
            Fn.new { monitor.synchronize { monitor.wait(0.1) } },
            Fn.new { monitor.synchronize { monitor.notifyAll() } },
          ].map {|step|
            return Thread.start {
              while (true) step.call()
            }
          }.toList
          Thread.sleep(round % 3)
          threads.each {|thread| thread.interrupt() }
          for (thread in threads) {
            var error = Fiber.new { thread.join() }.try()
            if (error != "Interrupted.") Fiber.abort(error)
          }
        }
        while (channel.count > 0) if (channel.receive() != 1) Fiber.abort("a value was lost")
        channel.send("whole")
        System.print(monitor.synchronize { channel.receive() })
    """
    assert run(write_script(tmp_path, source)).stdout == "whole\n"


def test_lines_do_not_mix_however_they_are_built(tmp_path: Path) -> None:
    source = """
        import "thread" for Thread
        for (letter in "abcd") Thread.start {
          for (i in 1..3000) {
            System.print(letter * 8)
            System.printAll([letter] * 8)
            System.write(letter * 4)
            System.write(letter * 4 + "\\n" + letter * 3)
            System.print(letter * 5)
          }
        }
    """
    lines = run(write_script(tmp_path, source)).stdout.splitlines()
    assert Counter(lines) == {letter * 8: 12000 for letter in "abcd"}


def test_an_unfinished_line_is_never_lost(tmp_path: Path) -> None:
    source = """
        import "thread" for Channel, Thread
        var written = Channel.new(1)
        Thread.start { System.write("ended,") }.join()
        Thread.daemon {
          System.write("stopped")
          written.send(true)
          Thread.sleep(Num.infinity)
        }
        written.receive()
        System.write("main,")
    """
    assert run(write_script(tmp_path, source)).stdout == "ended,main,stopped"


def test_flush_shows_an_unfinished_line(tmp_path: Path) -> None:
    source = """
        import "io" for Stderr, Stdout
        import "thread" for Thread
        var other = Thread.daemon { Thread.sleep(Num.infinity) }
        while (other.state != "sleeping") Thread.sleep(1)
        System.write("name? ")
        Stdout.flush()
        Stderr.print("flushed")
        Thread.sleep(Num.infinity)
    """
    with start(write_script(tmp_path, source)) as process:
        process.wait_for_line("flushed", stream="stderr")
        process.send_signal(signal.SIGKILL)
        assert process.finish().stdout == "name? "


FAILING = """
    import "thread" for Thread
    class Job {
      static run() { Fiber.new { Fiber.abort("no fuel") }.call() }
    }
    var worker = Thread.start("work\\ner") { Job.run() }
"""
REPORT = [
    'Error in thread "work\\ner": no fuel',
    "[./main line 3] in new(_) block argument",
    "[./main line 3] in run()",
    "[./main line 5] in start(_,_) block argument",
]


def test_an_error_that_nobody_joins_is_printed_with_its_trace(tmp_path: Path) -> None:
    write_script(tmp_path, FAILING)
    assert run("main.wren", cwd=tmp_path).stderr.splitlines() == REPORT


def test_it_is_printed_although_the_program_never_ends(tmp_path: Path) -> None:
    with start(write_script(tmp_path, FAILING + "    Thread.sleep(Num.infinity)")) as process:
        assert process.wait_for_line(stream="stderr") == REPORT[0]


def test_an_error_that_is_joined_and_caught_is_not_printed(tmp_path: Path) -> None:
    result = run(write_script(tmp_path, FAILING + "    Fiber.new { worker.join() }.try()"))
    assert result.stderr == ""


def test_an_error_that_ends_the_script_through_join_shows_both_traces(tmp_path: Path) -> None:
    write_script(tmp_path, FAILING + "    worker.join()")
    errors = run("main.wren", cwd=tmp_path, status=70).stderr
    assert "[./main line 6] in (script)" in errors
    assert "\n".join(REPORT) in errors


def test_finished_threads_do_not_pile_up(tmp_path: Path) -> None:
    source = """
        import "io" for Stdin, Stdout
        import "thread" for Thread
        for (i in 1..500) Thread.start {}.join()
        System.print("ready")
        Stdout.flush()
        Stdin.readLine()
    """
    with start(write_script(tmp_path, source)) as process:
        process.wait_for_line("ready")
        # Each stack that has not been given back is a mapping and a guard page.
        assert len(Path(f"/proc/{process.pid}/maps").read_text().splitlines()) < 500


DEADLOCK = """
    import "io" for Stdin, Stdout
    import "thread" for Channel, Monitor, Thread
    var a = Monitor.new()
    var b = Monitor.new()
    var go = Channel.new(1)
    var cross = Fn.new {|first, second|
      first.synchronize {
        go.receive()
        second.synchronize {}
      }
    }
    var await = Fn.new {|thread, state|
      while (thread.state != state) Thread.sleep(1)
      return thread
    }
    var one = await.call(Thread.daemon("one") { cross.call(a, b) }, "waiting")
    var two = await.call(Thread.daemon("two\\x1b") { cross.call(b, a) }, "waiting")
    go.close()
    for (thread in [one, two]) {
      while (thread.state != "blocked") await.call(thread, "blocked")
    }
    await.call(Thread.daemon("bystander") { a.synchronize {} }, "blocked")
    await.call(Thread.daemon("sleeper") { Thread.sleep(1e9) }, "sleeping")
    await.call(Thread.daemon("reader") { Channel.new(1).receive() }, "waiting")
    Thread.daemon("spinner") {
      System.print("ready")
      Stdout.flush()
      while (true) {}
    }
    System.print(Stdin.readLine())
"""


def test_sigquit_shows_threads_and_a_deadlock_and_the_program_goes_on(tmp_path: Path) -> None:
    with start(write_script(tmp_path, DEADLOCK)) as process:
        process.wait_for_line("ready")
        process.send_signal(signal.SIGQUIT)
        process.wait_for_line(r"collections \d+", stream="stderr")
        process.send("still here\n")
        result = process.finish()
    assert (result.returncode, result.stdout) == (0, "ready\nstill here\n")

    threads, deadlock = result.stderr.split("Found one Java-level deadlock:")
    stacks = dict(re.findall(r'^"(.*)" #\d+ (.*\n(?:.+\n)+)', threads, re.MULTILINE))
    states = {name: re.findall(r"State: (\w+)", text)[0] for name, text in stacks.items()}
    assert states == {
        "main": "RUNNABLE",
        "one": "BLOCKED",
        "two\\x1b": "BLOCKED",
        "bystander": "BLOCKED",
        "sleeper": "TIMED_WAITING",
        "reader": "WAITING",
        "spinner": "RUNNABLE",
    }
    assert stacks["one"].startswith("daemon ") and "(main.wren:9)" in stacks["one"]
    assert "- waiting on <" in stacks["reader"]
    wanted = re.findall(r"waiting to lock (<\w+>)", stacks["one"])
    assert wanted == re.findall(r"locked (<\w+>)", stacks["two\\x1b"]) != []
    assert re.findall(r'held by "(.*)"', deadlock) == ["two\\x1b", "one"]
    assert "Found 1 deadlock." in deadlock and "bystander" not in deadlock


def test_a_deadlock_through_join_is_named_too(tmp_path: Path) -> None:
    source = """
        import "io" for Stderr
        import "thread" for Monitor, Thread
        var main = Thread.current
        var monitor = Monitor.new()
        monitor.synchronize {
          var child = Thread.start("child") { monitor.synchronize {} }
          Thread.daemon {
            while (main.state != "waiting" || child.state != "blocked") Thread.sleep(1)
            Stderr.print("ready")
          }
          child.join()
        }
    """
    with start(write_script(tmp_path, source)) as process:
        process.wait_for_line("ready", stream="stderr")
        process.send_signal(signal.SIGQUIT)
        process.wait_for_line('waiting to join "child"', stream="stderr")
        process.wait_for_line('which is held by "main"', stream="stderr")


def test_sigusr1_collects(tmp_path: Path) -> None:
    source = 'import "io" for Stderr\nStderr.print("ready")\nwhile (true) {}'
    with start("--gc-log", write_script(tmp_path, source)) as process:
        process.wait_for_line("ready", stream="stderr")
        process.send_signal(signal.SIGUSR1)
        process.wait_for_line("SIGUSR1", stream="stderr")
        assert process.is_running()


def test_an_idle_program_gives_memory_back_each_time(tmp_path: Path) -> None:
    source = """
        import "io" for Stderr, Stdin
        for (count in [200, 150]) {
          var strings = (1..count).map { "x" * 1e6 }.toList
          strings.clear()
          Stderr.print("ready")
          Stdin.readLine()
        }
    """

    def resident_mb(pid: int) -> float:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    with start("--gc-log", write_script(tmp_path, source)) as process:
        for _ in range(2):
            process.wait_for_line("ready", stream="stderr")
            before = resident_mb(process.pid)
            for _ in range(1 if IS_CONCURRENT else 4):  # Boehm gives back only what stays unused.
                process.wait_for_line("Idle", stream="stderr")
            assert resident_mb(process.pid) < before - 100
            # Or the kernel would fill the gaps in again.
            assert advised_for_huge_pages_mb(process.pid) < 50
            process.send("\n")


def test_the_example_in_the_manual(tmp_path: Path) -> None:
    [source] = re.findall(r"```wren\n(.*?)```", (ROOT / "docs/threads.md").read_text(), re.DOTALL)
    expected = re.findall(r"// expect: (.*)", source)
    assert run(write_script(tmp_path, source)).stdout.splitlines() == expected != []

"""The debugger and the world around it: clients, hosts, threads, signals and a terminal."""

import random
import signal
from pathlib import Path

import pytest
from debugging import Client, debug, line_of, tidy
from harness import BUILD, NESTBOX, ROOT, Process, run, start, write_script
from live_control import BUSY, IDLE, exchange, finish, request, running
from terminal import CTRL_C, Terminal
from whole_files import read_heap_dump, read_trace


def open_socket(vm: Process, awaited_frame: str = "") -> None:
    while awaited_frame not in run("ctl", vm.pid, "Thread.print").stdout:
        pass


def test_ctl_attaches_to_a_vm_that_was_started_with_no_flags(tmp_path: Path) -> None:
    with running(tmp_path, BUSY) as vm:
        open_socket(vm, "Work.spin()(main.wren:9)")
        with start("ctl", vm.pid, "debug") as ctl:
            ctl.send("threads\n")  # They are listed in the order in which they got to run.
            number = ctl.wait_for_line(r"\d +spinner$", stream="stderr").split()[-2]
            ctl.send(f"t {number}\nup\nbt\np kept.count\nb 9\n")
            result = ctl.finish()
        assert result.returncode == 0
        seen = tidy(result.stderr)
        assert "#0 Work.spin() at main:9" in seen
        assert "1234" in seen
        finish(vm)


def test_a_program_that_waits_can_be_paused_and_asked(tmp_path: Path) -> None:
    with running(tmp_path, IDLE) as vm:
        open_socket(vm, "Stdin.")
        with Client(vm) as client:
            assert client.greeting[1] == "Paused, main.(script).{8} at main:8"
            assert client.ask("p kept.map {|k| 2 }.reduce {|a, b| a + b }") == ["2468"]
            assert client.ask("p Fiber.yield()") == ["the expression suspended itself"]
            client.send("finish")
            vm.send("\n")
            assert line_of(client.reply()) == 9
            assert client.ask("c") == ["The program ended with status 0."]
        finish(vm)


def test_all_threads_stop_together_and_jcmd_still_works(tmp_path: Path) -> None:
    source = """
        import "io" for Stdout
        import "thread" for Thread
        var Counts = [0, 0, 0]
        for (i in 0..2) Thread.daemon {
          while (true) Counts[i] = Counts[i] + 1
        }
        System.print("ready")
        Stdout.flush()
        Thread.sleep(Num.infinity)
    """
    with running(tmp_path, source) as vm:
        open_socket(vm)
        with Client(vm) as client:
            before = client.ask("p Counts")
            assert exchange(vm, request("GC.run")).startswith("0\n")
            assert "another debugger" in run("ctl", vm.pid, "debug", status=70).stderr
            assert "nestbox ctl PID debug" in exchange(vm, request("debug"))
            assert client.ask("p Counts") == before
            client.send("c")
            client.socket.sendall(b"\x03")
            assert "Paused" in client.reply()[0]


@pytest.mark.parametrize("last_command", ["bt", "c", "finish", "p (1..1e6).toList.count"])
def test_a_client_that_vanishes_leaves_no_breakpoint(tmp_path: Path, last_command: str) -> None:
    with running(tmp_path, IDLE) as vm:
        open_socket(vm)
        with Client(vm) as client:
            assert client.ask("b 9") == ["Breakpoint 1 at main:9"]
            client.send(last_command)
        with Client(vm) as client:
            assert client.ask("b") == ["There are no breakpoints."]
        finish(vm)


def test_sigterm_while_stopped_flushes_and_tells_the_client(tmp_path: Path) -> None:
    with running(tmp_path, BUSY, "--trace=trace.json", "--heap-dump=end.hprof") as vm:
        open_socket(vm)
        with Client(vm) as client:
            vm.send_signal(signal.SIGTERM)
            assert client.reply() == ["The program ended with status 143."]
        assert vm.finish().returncode == -signal.SIGTERM
    read_heap_dump(tmp_path / "end.hprof")
    read_trace(tmp_path / "trace.json")


@pytest.mark.parametrize("flag", ["--debug", "--debug-wait"])
def test_sigterm_before_the_first_line(tmp_path: Path, flag: str) -> None:
    with start(flag, write_script(tmp_path, "System.print(1)")) as vm:
        vm.wait_for_line(stream="stderr")
        vm.send_signal(signal.SIGTERM)
        if flag == "--debug":  # The end of its commands would also end it.
            vm.wait_for_line("status 143", stream="stderr")
        result = vm.finish()
    assert (result.returncode, result.stdout) == (-signal.SIGTERM, "")


def test_threads_that_hit_one_breakpoint_each_get_a_stop(tmp_path: Path) -> None:
    source = """
        import "thread" for Thread
        var work = Fn.new {|n|
          return n
        }
        (1..8).map {|n| Thread.start { work.call(n) } }.toList.each {|thread| thread.join() }
    """
    seen = debug(tmp_path, source, "b 3; " + "c; p n; " * 8 + "c")
    assert sorted(seen.answers[2:-1:2]) == list("12345678")
    assert seen.answers[-1] == "The program ended with status 0."


def test_a_terminal_has_history_and_ctrl_c_pauses(tmp_path: Path) -> None:
    script = write_script(tmp_path, 'System.print("on")\nwhile (true) {}')
    env = {"NESTBOX_HISTORY": str(tmp_path / "history")}
    with Terminal([NESTBOX, "--debug", script], env=env) as terminal:

        def answer(keys: str) -> str:
            terminal.wait_until(lambda: terminal.is_raw and terminal.lines[-1] == "(debug)")
            row = terminal.row
            terminal.type(keys)
            terminal.wait_until(lambda: terminal.row > row and terminal.lines[-1] == "(debug)")
            return terminal.lines[-2]

        assert answer("p 6 * 7\r") == "42"
        assert answer("\x1b[A + 1\r") == "43"
        terminal.type("c\r")
        terminal.wait_until(lambda: "on" in terminal.lines)
        terminal.type(CTRL_C)
        assert answer("p 1\r") == "1"
        assert any("Paused, main.(script) at main:" in line for line in terminal.lines)
        terminal.type("q\r")
        assert terminal.finish() == 0
    assert "6" in (tmp_path / "history_debug").read_text()


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM])
def test_a_signal_to_ctl_restores_the_terminal(tmp_path: Path, number: int) -> None:
    env = {"NESTBOX_HISTORY": str(tmp_path / "history")}
    with running(tmp_path, BUSY) as vm:
        with Terminal([NESTBOX, "ctl", vm.pid, "debug"], env=env) as terminal:
            terminal.wait_until(lambda: terminal.is_raw and terminal.lines[-1] == "(debug)")
            terminal.process.send_signal(number)
            assert terminal.finish() == -number
            assert not terminal.is_raw
        finish(vm)


# The bug: each actor's fiber captures `wait`, which all of them share.
ACTORS = """
    class World {
      foreign static spawn(entity)
    }
    var wait = 0
    class Actor {
      construct new(script) { _fiber = Fiber.new(script) }
      update(seconds) {
        _fiber.call(seconds)
        return !_fiber.isDone
      }
    }
    for (delay in [1, 4]) {
      World.spawn(Actor.new {|seconds|
        wait = delay
        while (wait > 0) {
          var elapsed = Fiber.yield()
          wait = wait - elapsed
        }
        System.print("fired %(delay)")
      })
    }
"""


def test_a_hosts_frame_loop_with_fibers(tmp_path: Path) -> None:
    command = [BUILD / "examples/game", write_script(tmp_path, ACTORS), "--fixed"]
    with Process(command, env={"NESTBOX_OPTIONS": "--debug-wait"}) as host:
        host.wait_for_line(f"nestbox ctl {host.pid} debug", stream="stderr")
        with Client(host) as client:
            assert client.greeting[1:] == ["game.(script) at game:1", "-> 1 | class World {"]
            client.ask("b /an/editors/folder/game.wren:16 if delay == 4 && wait < 2")
            assert line_of(client.ask("c")) == 16
            assert client.ask("bt")[1:] == [
                "called from another fiber:",
                "#1 Actor.update(_) at game:8",
            ]
            assert client.ask("threads")[1] == "2 fiber parked in game.(script).{13} at game:16"
            client.ask("d")
            assert [line_of(client.ask("n")) for _ in range(2)] == [17, 15]  # In the next frame.
            assert client.ask("p delay") == ["4"]
            client.ask("up")
            assert client.ask("finish")[:2] == ["Returned true", "Actor.update(_) at game:8"]
            assert client.ask("quit") == []
        result = host.finish()
    assert result.returncode == 0
    assert result.stdout.endswith("2 spawned, 0 alive\n")


@pytest.mark.parametrize("command", ["b 12 if Wait.call()", "log 12 stale {Wait.call()}"])
def test_a_hit_from_an_earlier_session_does_not_show_in_the_next(
    tmp_path: Path, command: str
) -> None:
    source = """
        import "io" for Stdout
        var Gate = [false]
        var Wait = Fn.new {
          System.print("waiting")
          Stdout.flush()
          while (!Gate[0]) {}
          return true
        }
        System.print("ready")
        Stdout.flush()
        while (true) {
          Gate.add(1)
          Gate.removeAt(1)
        }
    """
    with running(tmp_path, source) as vm:
        open_socket(vm)
        with Client(vm) as client:
            client.ask(command)
            client.send("c")
            vm.wait_for_line("waiting")
        with Client(vm) as client:
            assert client.ask("b 13") == ["Breakpoint 1 at main:13"]
            assert client.ask("p Gate[0] = true") == ["true"]
            reply = client.ask("c")
            assert line_of(reply) == 13
            assert "stale true" not in reply


def test_a_client_that_vanishes_frees_the_thread_that_its_expression_waits_for(
    tmp_path: Path,
) -> None:
    source = """
        import "ffi" for Buffer, Library
        import "io" for Stdout
        import "thread" for Thread
        var Semaphore = Buffer.new(64)
        var Call = Fn.new {|name| Library.process.function(name, "int(void*)").call(Semaphore) }
        var Say = Fn.new {|text| System.print(text) && Stdout.flush() }
        var Gate = [false]
        var poster = Thread.start {
          while (!Gate[0]) {}
          Call.call("sem_post")
        }
        Say.call("ready")
        while (!Gate[0]) {
          Thread.sleep(1)
        }
        poster.join()
    """
    with running(tmp_path, source) as vm:
        open_socket(vm)
        with Client(vm) as client:
            client.ask("b 14")
            assert line_of(client.ask("c")) == 14
            client.send('p [Gate[0] = true, Say.call("waiting"), Call.call("sem_wait")]')
            vm.wait_for_line("waiting")
        assert vm.finish().returncode == 0


def test_an_interrupt_during_a_log_message_reaches_the_script(tmp_path: Path) -> None:
    source = """
        import "thread" for Thread
        var Gate = [false]
        var Spin = Fn.new {
          Gate[0] = true
          while (true) {}
        }
        var worker = Thread.start {
          return Fiber.new {
            var x = 1
            Thread.sleep(Num.infinity)
          }.try()
        }
        while (!Gate[0]) {}
        worker.interrupt()
        System.print(worker.join())
    """
    assert debug(tmp_path, source, "log 9 {Spin.call()}; c").stdout == "Interrupted.\n"


@pytest.mark.parametrize("jit", ["off", "always"])
@pytest.mark.parametrize("gc", ["boehm", "concurrent"])
def test_200_sessions_change_nothing_that_is_printed(tmp_path: Path, gc: str, jit: str) -> None:
    script = ROOT / "tests/product/threads/debuggee.wren"
    flags = [f"--gc={gc}", f"--jit={jit}", f"--gc-log={tmp_path / 'gc.log'}"]
    expected = run(*flags, script).stdout
    assert expected.count("true") == 3
    lines = script.read_text().splitlines()
    places = [number for number, text in enumerate(lines, 1) if text.endswith("// stop")]
    choose = random.Random(19).choice
    with start(*flags, script) as vm:
        vm.wait_for_line("ready")
        open_socket(vm)
        for _ in range(200):
            with Client(vm) as client:
                place = choose(places)
                client.ask(f"b {place}")
                assert line_of(client.ask("c")) == place
                client.ask(choose(["v", "threads", "p (1..500).map {|n| [n] }.toList", "bt"]))
                client.ask(choose(["d", "p System.gc()"]))
                line_of(
                    client.ask(choose(["s", "n", "finish"] if place != places[-1] else ["s", "n"]))
                )
                client.send(choose(["detach", "c", "s", "bt"]))
        result = vm.finish()
    assert (result.returncode, result.stdout) == (0, expected)
    assert len((tmp_path / "gc.log").read_text().splitlines()) > 200

"""Every way out of the command-line VM, and the trace that shows it."""

import fcntl
import json
import os
import resource
import select
import signal
import subprocess
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
import trace_spans
from harness import (
    BUILD,
    NESTBOX,
    ROOT,
    TIMEOUT_S,
    Process,
    environment,
    run,
    run_command,
    start,
    write_script,
)
from slow_shutdown import holding_up_shutdown, outlast_echo_window

PROBE = f"--native={BUILD / 'tests/libthreads_probe.so'}"
PRELUDE = """
import "./probe" for Probe, Resource
import "io" for Stderr, Stdin
import "os" for Process
import "thread" for Channel, Monitor, Thread
"""
PRELUDE_LINES = 4

STAGES = [
    "Wait for threads",
    "Attach shutdown thread",
    "Wait for shutdown cond",
    "Waiting for Daemons",
    "Stop profiler",
    "Stop method trace",
    "Detach shutdown thread",
    "Wait for GC",
    "Stop debugger",
    "Stop signal catcher",
    "Delete thread list",
    "Run finalizers",
    "Remove fault handler",
    "Delete state",
]

needs_collection = pytest.mark.skipif("GC_DONT_GC" in os.environ, reason="collection is off")


def arguments(folder: Path, source: str, *flags: str) -> list[str | Path]:
    """Runs `source` with the probe library, a trace and a profile."""
    write_script(folder, (ROOT / "tests/product/threads/probe.wren").read_text(), "probe.wren")
    script = write_script(folder, PRELUDE + textwrap.dedent(source).removeprefix("\n"))
    files = [f"--trace={folder / 'trace.json'}", f"--profile={folder / 'cpu.folded'}"]
    return [PROBE, *files, *flags, script]


def shutdown(folder: Path) -> tuple[str, trace_spans.Span]:
    """The thread that ran the one shutdown, and its span, which must have reached its end."""
    [(thread, span)] = [
        (thread, span)
        for thread, spans in trace_spans.tracks(folder / "trace.json", "runtime")
        for span in spans
        if span.name == "Runtime shutdown"
    ]
    assert span.children[-1].name == "Delete state"
    return thread, span


def stages(folder: Path) -> list[str]:
    return [child.name for child in shutdown(folder)[1].children]


def assert_flushed(folder: Path) -> None:
    assert "Stop profiler" in stages(folder)
    assert (folder / "cpu.folded").exists()


# The table


def test_a_normal_end_runs_the_stages_in_order(tmp_path: Path) -> None:
    result = run(*arguments(tmp_path, "", "--trace-methods"))
    thread, span = shutdown(tmp_path)
    assert thread == "main"
    assert [name for name in stages(tmp_path) if name in STAGES] == [
        name for name in STAGES if "shutdown thread" not in name
    ]
    assert {"Delete monitors", "Delete VM"} <= {child.name for child in span.children[-1].children}
    assert result.stderr.count("wrote the trace") == 1


def test_a_subsystem_that_is_off_has_no_span(tmp_path: Path) -> None:
    run(f"--trace={tmp_path / 'trace.json'}", "-e", "1")
    assert not {"Stop method trace", "Dump heap", "Unload native libraries"} & set(stages(tmp_path))


def test_a_failed_start_unwinds_through_the_same_table(tmp_path: Path) -> None:
    result = run(*arguments(tmp_path, 'System.print("ran")', "--native=./missing.so"), status=66)
    assert result.stdout == ""
    assert shutdown(tmp_path)[1].detail == "Start-up failed"
    assert "Delete thread list" in stages(tmp_path)
    assert "Stop signal catcher" not in stages(tmp_path)


def test_a_trace_that_cannot_be_written_gives_74() -> None:
    result = run("--trace=/dev/full", "-e", "1", status=74)
    assert "No space left on device" in result.stderr and "wrote" not in result.stderr


def test_the_trace_loads_after_kill_9(tmp_path: Path) -> None:
    source = """
        import "debug" for Trace
        for (name in ["a", "b"]) Thread.start(name) {
          for (i in 1..1e9) {
            Trace.span("step") { Trace.counter("i", i) }
            if (i == 1000) Stderr.print("ready")
          }
        }
    """
    with start(*arguments(tmp_path, source)) as process:
        for _ in range(2):
            process.wait_for_line("ready", stream="stderr")
        process.send_signal(signal.SIGKILL)
        process.finish()
    events = json.loads((tmp_path / "trace.json").read_text() + "]")
    names = {event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert {"main", "a", "b"} <= names
    assert sum(event["name"] == "step" for event in events) >= 2000


# Threads at the end


def test_only_a_normal_end_waits_for_threads(tmp_path: Path) -> None:
    source = """
        var main = Thread.current
        Thread.start {
          main.join()
          Thread.start { System.print("grandchild") }
        }
    """
    assert run(*arguments(tmp_path, source)).stdout == "grandchild\n"
    assert run(*arguments(tmp_path, source + "    null.fail"), status=70).stdout == ""


def test_daemons_are_stopped_wherever_they_wait(tmp_path: Path) -> None:
    source = """
        var monitor = Monitor.new()
        var main = Thread.current
        var daemon = Fn.new {|state, fn|
          var thread = Thread.daemon {
            while (true) Fiber.new(fn).try()
          }
          while (thread.state != state) Thread.sleep(1)
          return thread
        }
        var sleeper = daemon.call("sleeping") { monitor.synchronize { Thread.sleep(1e9) } }
        daemon.call("blocked") { monitor.synchronize {} }
        daemon.call("waiting") { Channel.new(1).receive() }
        daemon.call("waiting") { System.print(sleeper.join()) }
        daemon.call("native") { Stdin.readLine() }
        daemon.call("runnable") { 1 }
        Stderr.print("ready")
    """
    with start(*arguments(tmp_path, source)) as process:
        process.wait_for_line("wrote the trace", stream="stderr")
        result = process.finish()
    assert (result.returncode, result.stdout) == (0, "")
    # This stage is skipped if any thread had to be left behind.
    assert "Unload native libraries" in stages(tmp_path)


def test_a_daemon_in_native_code_is_left_with_what_it_uses(tmp_path: Path) -> None:
    source = """
        var idle = Resource.new("idle")
        Thread.daemon { Resource.new("busy").block() }
        Stdin.readLine()
    """
    with start(*arguments(tmp_path, source)) as process:
        process.wait_for_line("blocked")
        result = process.finish()
    assert (result.returncode, result.stdout) == (0, "blocked\nfinalized idle on main\n")
    assert "Unload native libraries" not in stages(tmp_path)


def test_threads_that_keep_being_born_do_not_hold_up_the_end(tmp_path: Path) -> None:
    source = """
        class Relay {
          static run() { Thread.daemon { run() } }
        }
        for (i in 1..4) Relay.run()
        Thread.sleep(5)
    """
    for _ in range(10):
        errors = run(*arguments(tmp_path, source)).stderr.splitlines()
        refusals = [line for line in errors if line.startswith("Error in thread")]
        assert all(line.endswith("the runtime is shutting down.") for line in refusals)
        assert_flushed(tmp_path)


# Exits


def test_exit_on_a_thread_cuts_short_the_wait_for_threads(tmp_path: Path) -> None:
    source = """
        var main = Thread.current
        Thread.start { Thread.sleep(1e9) }
        Thread.start {
          main.join()
          Process.exit(3)
        }
    """
    run(*arguments(tmp_path, source), status=3)
    assert_flushed(tmp_path)


def test_of_many_threads_that_exit_at_once_one_wins(tmp_path: Path) -> None:
    source = """
        var go = Channel.new(1)
        for (status in 1..6) Thread.start {
          go.receive()
          Process.exit(status)
        }
        go.close()
        Process.exit(7)
    """
    for _ in range(20):
        assert 1 <= run(*arguments(tmp_path, source), status=None).returncode <= 7
        assert_flushed(tmp_path)


@pytest.mark.parametrize("call", ["Probe.exit(5)", "Thread.start { Probe.exit(5) }.join()"])
def test_a_librarys_own_exit_flushes(tmp_path: Path, call: str) -> None:
    result = run(*arguments(tmp_path, f'System.print("before")\n{call}'), status=5)
    assert result.stdout == "before\n"
    assert_flushed(tmp_path)


# Signals and the timeout

# Each says "blocked" once it is where its name says.
PLACES = {
    "loop": """
        import "io" for Stdout
        System.print("blocked")
        Stdout.flush()
        while (true) Fiber.new { 1 }.try()
    """,
    "native": "Probe.block()",
    "wait for threads": """
        var main = Thread.current
        Thread.start {
          main.join()
          Probe.block()
        }
    """,
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_and_then_kills(tmp_path: Path, place: str, number: int) -> None:
    with start(*arguments(tmp_path, PLACES[place])) as process:
        process.wait_for_line("blocked")
        process.send_signal(number)
        assert process.finish().returncode == -number
    assert_flushed(tmp_path)


def test_the_catcher_attaches_to_run_the_stages(tmp_path: Path) -> None:
    with start(*arguments(tmp_path, "Probe.block()", "--trace-methods")) as process:
        process.wait_for_line("blocked")
        process.send_signal(signal.SIGTERM)
        process.finish()
    assert shutdown(tmp_path)[0] == "Shutdown thread"
    assert [name for name in stages(tmp_path) if name in STAGES] == STAGES


@pytest.mark.parametrize("place", PLACES)
def test_the_timeout_flushes_and_says_where(tmp_path: Path, place: str) -> None:
    result = run(*arguments(tmp_path, PLACES[place], "--timeout=500ms"), status=70)
    assert result.stderr.startswith("Timed out after 500.00 ms.\n")
    if result.stdout:  # On a slow enough machine, the time runs out before the script is there.
        assert "main line" in result.stderr.splitlines()[1]
    assert_flushed(tmp_path)


def test_a_timeout_that_is_not_reached_delays_nothing(tmp_path: Path) -> None:
    assert run("--timeout=1h", "-e", "System.print(1)").stdout == "1\n"


def test_a_signal_during_start_up_waits_for_it(tmp_path: Path) -> None:
    words = arguments(tmp_path, 'System.print("ran")')
    with start(*words, env={"PROBE_HOLDS_START_UP": "1"}) as process:
        process.wait_for_line("loading")
        process.send_signal(signal.SIGTERM)
        result = process.finish()
    assert (result.returncode, result.stdout) == (-signal.SIGTERM, "loading\n")
    assert_flushed(tmp_path)


def test_a_second_signal_ends_a_shutdown_that_hangs(tmp_path: Path) -> None:
    source = 'var kept = Resource.new("stuck")\nStderr.print("ready")\nThread.sleep(1e9)'
    with start(*arguments(tmp_path, source)) as process:
        process.wait_for_line("ready", stream="stderr")
        process.send_signal(signal.SIGTERM)
        process.wait_for_line("blocked")
        process.send_signal(signal.SIGINT)
        assert process.finish().returncode == -signal.SIGINT


@pytest.mark.parametrize(
    ("first", "echo"),
    [
        pytest.param(signal.SIGTERM, signal.SIGTERM, id="timeout"),
        pytest.param(signal.SIGINT, signal.SIGINT, id="Ctrl-C, passed on by a wrapper"),
        pytest.param(signal.SIGINT, signal.SIGTERM, id="Ctrl-C, and a wrapper's kill"),
        pytest.param(signal.SIGHUP, signal.SIGTERM, id="a hang-up, and a script's trap"),
        pytest.param(signal.SIGHUP, signal.SIGINT, id="Ctrl-C, overtaken by a hang-up"),
        pytest.param(signal.SIGTERM, signal.SIGHUP, id="systemd"),
    ],
)
def test_the_echo_of_a_signal_loses_nothing(tmp_path: Path, first: int, echo: int) -> None:
    source = f'System.print("kept")\nProbe.raise({first:d}, {echo:d})\nThread.sleep(1e9)'
    assert run(*arguments(tmp_path, source), status=-first).stdout == "kept\n"
    assert_flushed(tmp_path)


def test_an_echo_that_is_pending_with_its_signal_loses_nothing(tmp_path: Path) -> None:
    with start(*arguments(tmp_path, "Probe.block()")) as process:
        process.wait_for_line("blocked")
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCONT):
            process.send_signal(number)
        assert process.finish().returncode == -signal.SIGINT
    assert_flushed(tmp_path)


def test_an_echo_still_ends_a_shutdown_that_hangs(tmp_path: Path) -> None:
    number = signal.SIGTERM
    source = f"""
        var kept = Resource.new("stuck")
        Probe.raise({number:d}, {number:d})
        Thread.sleep(1e9)
    """
    assert run(*arguments(tmp_path, source), status=-number).stdout == "blocked\n"


@pytest.mark.parametrize("second", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_that_is_no_echo_kills_at_once(tmp_path: Path, second: int) -> None:
    coverage = tmp_path / "c.info"
    source = 'System.print("flushed")\nProbe.block()'  # It stays in the buffer until shutdown.
    with start(*arguments(tmp_path, source, f"--coverage={coverage}")) as process:
        process.wait_for_line("blocked")
        with holding_up_shutdown(coverage):
            process.send_signal(signal.SIGTERM)
            process.wait_for_line("flushed")
            if second == signal.SIGTERM:
                outlast_echo_window()
            process.send_signal(second)
            result = process.finish()
    assert result.returncode == -second
    assert "cannot lock" not in result.stderr


def test_a_signal_that_was_ignored_stays_so(tmp_path: Path) -> None:
    words = arguments(tmp_path, 'Stderr.print("ready")\nStdin.readLine()')
    with Process(["nohup", NESTBOX, *words]) as process:
        process.wait_for_line("ready", stream="stderr")
        process.send_signal(signal.SIGHUP)
        assert process.finish().returncode == 0


def test_a_thread_dump_does_not_cut_short_a_native_sleep(tmp_path: Path) -> None:
    script = arguments(tmp_path, "System.print(Probe.sleep(300))")[-1]
    with start(PROBE, script) as process:
        process.wait_for_line("sleeping")
        process.send_signal(signal.SIGQUIT)
        assert process.finish().stdout == "sleeping\ntrue\n"


# Finalizers


@needs_collection
def test_system_gc_waits_for_the_finalizer_daemon(tmp_path: Path) -> None:
    source = """
        Fn.new { Resource.new("dropped") }.call()
        System.gc()
        Probe.sleep(0)
        var kept = Resource.new("kept")
    """
    assert run(*arguments(tmp_path, source)).stdout.splitlines() == [
        "finalized dropped on another thread",
        "sleeping",
        "finalized kept on main",
    ]


@needs_collection
def test_a_stuck_finalizer_does_not_hold_up_a_signal(tmp_path: Path) -> None:
    source = 'Fn.new { Resource.new("stuck") }.call()\nSystem.gc()'
    with start(*arguments(tmp_path, source)) as process:
        process.wait_for_line("blocked")
        process.send_signal(signal.SIGTERM)
        result = process.finish()
    assert result.returncode == -signal.SIGTERM
    assert "the finalizer of Resource" in result.stderr
    assert_flushed(tmp_path)


# Standard output


@pytest.mark.parametrize("source", ["System.print(1)", "while (true) System.print(1)"])
def test_output_that_cannot_be_written_gives_74(source: str) -> None:
    command = ["sh", "-c", '"$0" -e "$1" > /dev/full', str(NESTBOX), source]
    result = run_command(command, status=74)
    assert result.stderr == "nestbox: cannot write standard output: No space left on device\n"


@contextmanager
def writing_to_a_full_pipe(
    words: list[str | Path],
) -> Iterator[tuple[subprocess.Popen[bytes], bool]]:
    """Yields True once the program is in a write that cannot end, or False if it fails first."""
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    with subprocess.Popen(
        [NESTBOX, *words], stdout=writer, stderr=subprocess.PIPE, env=environment()
    ) as process:
        try:
            yield process, reader in select.select([reader, process.stderr], [], [], TIMEOUT_S)[0]
        finally:
            process.kill()
            os.close(reader)
            os.close(writer)


FLOOD = 'while (true) System.print("x" * 100000)'


def test_a_full_pipe_holds_up_neither_a_dump_nor_a_signal(tmp_path: Path) -> None:
    with writing_to_a_full_pipe(arguments(tmp_path, FLOOD)) as (process, is_stuck):
        assert is_stuck and process.stderr
        process.send_signal(signal.SIGQUIT)
        assert any(b"at System.print" in line for line in process.stderr)
        process.send_signal(signal.SIGTERM)
        assert process.wait(TIMEOUT_S) == -signal.SIGTERM
    assert_flushed(tmp_path)


def test_a_full_pipe_does_not_hold_up_the_timeout(tmp_path: Path) -> None:
    with writing_to_a_full_pipe(arguments(tmp_path, FLOOD, "--timeout=1s")) as (process, is_stuck):
        assert process.wait(TIMEOUT_S) == 70
        if is_stuck:  # On a slow enough machine, the time runs out before the script is there.
            assert process.stderr and b"nothing is reading it" in process.stderr.read()
    assert_flushed(tmp_path)


# Faults


@pytest.mark.parametrize("call", ["crash(0)", "overflow()"])
def test_a_crash_in_native_code_shows_the_script(tmp_path: Path, call: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    source = f'System.print("before")\nThread.start("worker") {{ Probe.{call} }}.join()'
    # A sanitizer would otherwise be next in line for the signal, and turn it into a status.
    plain = {
        name: os.environ.get(name, "") + ":handle_segv=0"
        for name in ["ASAN_OPTIONS", "TSAN_OPTIONS"]
    }
    result = run(*arguments(tmp_path, source), env=plain, status=-signal.SIGSEGV)
    assert result.stdout == "before\n"
    assert result.stderr.splitlines() == [
        'nestbox: SIGSEGV in native code, on thread "worker"',
        f"[native] in Probe.{call.replace('0', '_')}",
        f"[{tmp_path}/main line {PRELUDE_LINES + 2}] in start(_,_) block argument",
    ]

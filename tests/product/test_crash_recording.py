"""A crash in native code leaves the recording up to that moment."""

import signal
from pathlib import Path

import pytest
from harness import BUILD, NESTBOX, run, run_command, start

BUSY = """
    class App {
      static busyBeforeCrash() { List.filled(1e6, 0) }
    }
    App.busyBeforeCrash()
"""
IN_FFI = 'import "ffi" for Library\nLibrary.process.function("raise", "int(int)").call(%d)'
IN_HOST = "class Host {\nforeign static crash(number)\n}\nHost.crash(%d)"


@pytest.mark.parametrize("fault", [signal.SIGABRT, signal.SIGSEGV])
@pytest.mark.parametrize(
    ("program", "crash"),
    [([NESTBOX, "-e"], IN_FFI), ([BUILD / "tests/host", "free"], IN_HOST)],
    ids=["ffi", "host"],
)
def test_a_crash(tmp_path: Path, program: list[str], crash: str, fault: signal.Signals) -> None:
    options = {"NESTBOX_OPTIONS": "--record=r.jfr", "ASAN_OPTIONS": "handle_segv=0"}
    result = run_command([*program, BUSY + crash % fault], cwd=tmp_path, env=options, status=-fault)
    assert "wrote a flight recording" in result.stderr
    recording = (tmp_path / "r.jfr").read_bytes()
    assert b"busyBeforeCrash" in recording
    assert fault.name.encode() in recording


def test_a_crash_inside_malloc(tmp_path: Path) -> None:
    # Once a chunk has filled, the recorder's thread has freed blocks of the script's arena. The
    # block is too big for malloc's caches, so malloc finds the fault while it holds that arena.
    source = """
        import "debug" for Trace
        import "ffi" for Library
        import "io" for File, Stdin, Stdout
        var malloc = Library.process.function("malloc", "void*(size_t)")
        var free = Library.process.function("free", "void(void*)")
        for (i in 1..9000) Trace.span("%(i)" * 300) {}
        while (!File.exists("r.jfr")) {}
        System.print("written")
        Stdout.flush()
        Stdin.readLine()
        var block = malloc.call(50000)
        malloc.call(50000)
        free.call(block)
        free.call(block)
    """
    options = {"ASAN_OPTIONS": "abort_on_error=1"}
    with start("--record=r.jfr", "-e", source, cwd=tmp_path, env=options) as process:
        process.wait_for_line("written")
        run("ctl", process.pid, "JFR.check")  # Answers once the recorder has finished the chunk.
        process.send("go\n")
        assert process.finish().returncode == -signal.SIGABRT
    assert b"SIGABRT" in (tmp_path / "r.jfr").read_bytes()


def test_every_vm_of_the_process_is_saved(tmp_path: Path) -> None:
    command = [BUILD / "tests/host", "exit", BUSY, IN_HOST % signal.SIGABRT]
    options = {"NESTBOX_OPTIONS": "--record=r.jfr"}
    result = run_command(command, cwd=tmp_path, env=options, status=-signal.SIGABRT)
    assert "[native] in Host.crash(_)" in result.stderr
    assert b"busyBeforeCrash" in (tmp_path / "r.jfr").read_bytes()
    assert b"SIGABRT" in (tmp_path / "r.2.jfr").read_bytes()

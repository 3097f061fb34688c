"""A crash in native code leaves the recording up to that moment."""

import signal
from pathlib import Path

import pytest
from harness import BUILD, NESTBOX, run_command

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

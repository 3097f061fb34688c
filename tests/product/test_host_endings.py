"""A host may exit, or free its VM, whatever its other threads are calling."""

import json
from pathlib import Path

import pytest
from harness import BUILD, run_command

FUNCTIONS = [
    "span",
    "profile",
    "record",
    "threads",
    "dump",
    "finalizers",
    "collect",
    "allocate",
    "fork",
]


@pytest.mark.parametrize("gc", ["boehm", "concurrent"])
@pytest.mark.parametrize("ending", ["exit", "free"])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_host_ends_while_its_threads_call(
    tmp_path: Path, function: str, ending: str, gc: str
) -> None:
    command = [BUILD / "tests/ending_host", function, ending]
    env = {"NESTBOX_OPTIONS": f"--gc={gc} --trace=t.json"}
    assert run_command(command, cwd=tmp_path, env=env).stdout == "ended\n"
    events = json.loads((tmp_path / "t.json").read_text())  # A thread's last span may be open.
    assert "Runtime shutdown" in {event["name"] for event in events}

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


@pytest.mark.parametrize("gc", ["boehm", "concurrent"])
def test_freeing_a_vm_that_exit_has_taken_is_no_mistake(gc: str) -> None:
    command = [BUILD / "tests/ending_host", "collect", "late"]
    result = run_command(command, env={"NESTBOX_OPTIONS": f"--gc={gc}"})
    assert result.stdout == "ended\n"
    assert "wrenFreeVM" not in result.stderr


@pytest.mark.parametrize("gc", ["boehm", "concurrent"])
@pytest.mark.parametrize(
    ("moment", "output", "status"),
    [("finalizing", "finalizing\n", 0), ("waiting", "", 0), ("failing", "failed\n", 3)],
)
def test_exit_lets_another_thread_finish_freeing(
    tmp_path: Path, moment: str, output: str, status: int, gc: str
) -> None:
    env = {"NESTBOX_OPTIONS": f"--gc={gc} --trace=t.json"}
    result = run_command(
        [BUILD / "tests/freeing_host", moment], cwd=tmp_path, env=env, status=status
    )
    assert result.stdout == output
    events = json.loads((tmp_path / "t.json").read_text())
    assert [event["ph"] for event in events if event["name"] == "Runtime shutdown"] == ["B", "E"]


def test_exit_gives_up_on_another_threads_finalizer(tmp_path: Path) -> None:
    env = {"NESTBOX_OPTIONS": "--gc=concurrent --trace=t.json"}
    result = run_command([BUILD / "tests/freeing_host", "stuck"], cwd=tmp_path, env=env)
    assert "any unfinished file is lost" in result.stderr


@pytest.mark.parametrize("gc", ["boehm", "concurrent"])
def test_a_fork_that_outlasts_the_destructors_ends_well(gc: str) -> None:
    result = run_command([BUILD / "tests/late_fork_host"], env={"NESTBOX_OPTIONS": f"--gc={gc}"})
    assert result.stdout == "forked\n"

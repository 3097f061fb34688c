"""Profiles and traces of programs that work in bursts, inside a host, or in many VMs."""

import json
import re
from pathlib import Path

import pytest
from harness import BUILD, NESTBOX, ONE_CPU, Result, run, run_command, write_script
from profile_support import WORK, read_folded, share_under, weight_under

MISSING = r"the profile is missing \S+ m?s of the \S+ m?s of CPU time that scripts used"


def frame_host(folder: Path, options: str, *arguments: int) -> Result:
    command = [*ONE_CPU, BUILD / "bench/frame_host", *map(str, arguments)]
    return run_command(command, cwd=folder, env={"NESTBOX_OPTIONS": options})


def test_bursts_between_sleeps_on_one_cpu(tmp_path: Path) -> None:
    source = """
        import "timer" for Timer
        class Poller {
          static work() {
            for (i in 1..30000) {}
          }
        }
        for (i in 1..500) {
          Poller.work()
          Timer.sleep(1)
        }
    """
    options = ["--profile=p.folded", "--profile-interval=200us"]
    run_command([*ONE_CPU, NESTBOX, *options, write_script(tmp_path, source)], cwd=tmp_path)
    assert share_under(read_folded(tmp_path / "p.folded"), "Poller.work()") > 50


def test_short_threads_are_charged_to_their_job(tmp_path: Path) -> None:
    source = """
        import "thread" for Thread
        class Job {
          static run() {
            for (i in 1..100000) i.sqrt
          }
        }
        for (i in 1..300) Thread.start { Job.run() }.join()
    """
    run("--profile=p.folded", write_script(tmp_path, source), cwd=tmp_path)
    assert share_under(read_folded(tmp_path / "p.folded"), "Job.run()") > 50


def test_a_frame_loop_is_charged_its_scripts_time_and_not_its_own(tmp_path: Path) -> None:
    # The host fails if a sleep is interrupted.
    result = frame_host(tmp_path, "--profile=p.folded --profile-interval=200us", 40, 500, 3000, 1)
    share = read_folded(tmp_path / "p.folded").total() / int(result.stdout)
    assert share < 1.2
    assert share > 0.5 or re.search(MISSING, result.stderr)


def test_time_that_no_sample_saw_is_owned_up_to(tmp_path: Path) -> None:
    script = write_script(tmp_path, WORK + "Work.all(8)")
    assert re.search(MISSING, run("--profile", "--profile-interval=100m", script).stderr)
    assert "missing" not in run("--profile", script).stderr


def test_compiling_the_main_script_counts(tmp_path: Path) -> None:
    script = write_script(tmp_path, "var x = 1\n" + "x = x * 0.5 + 1\n" * 100_000)
    run("--profile=p.folded", script, cwd=tmp_path)
    assert share_under(read_folded(tmp_path / "p.folded"), "[compiler]") > 25


def host_events(path: Path) -> list[str]:
    return [event["name"] for event in json.loads(path.read_text()) if event["cat"] == "host"]


def test_each_call_from_the_host_is_a_span(tmp_path: Path) -> None:
    frame_host(tmp_path, "--trace=t.json", 3, 100, 0, 1)
    assert host_events(tmp_path / "t.json") == ["wrenInterpret main"] + 4 * ["wrenCall frame(_)"]


def test_spans_of_calls_have_a_cap(tmp_path: Path) -> None:
    frame_host(tmp_path, "--trace=t.json", 1, 1, 0, 120_000)
    events = host_events(tmp_path / "t.json")
    assert events[100_000] == "calls from the host under 1 ms are no longer traced"
    assert len(events) < 110_000


@pytest.mark.parametrize("ending", ["free", "exit"])
def test_many_vms_leave_no_empty_profiles_and_few_notices(tmp_path: Path, ending: str) -> None:
    (tmp_path / "p.7.folded").write_text("earlier 1\n")
    sources = ["1"] * 30 + [WORK + "Work.spin(0.05)"]
    options = {"NESTBOX_OPTIONS": "--profile=p.folded --trace=t.json"}
    result = run_command([BUILD / "tests/host", ending, *sources], cwd=tmp_path, env=options)
    profiles = [path.read_text() for path in tmp_path.glob("*.folded")]
    assert "" not in profiles and "earlier 1\n" not in profiles
    assert weight_under(read_folded(tmp_path / "p.31.folded"), "Work.sixty()") > 0
    assert "later VMs write p.4.folded and so on without notice" in result.stderr
    assert len(result.stderr.splitlines()) <= 8


def test_marking_by_the_scripts_thread_is_the_collectors_time(tmp_path: Path) -> None:
    source = """
        var live = (1..300000).map {|i| [i] }.toList
        for (i in 1..3e4) List.filled(2000, 0)
    """
    options = ["--gc=concurrent", "--gc-threads=0", "--profile=p.folded", "--record=r.jfr"]
    run(*options, write_script(tmp_path, source), cwd=tmp_path)
    assert share_under(read_folded(tmp_path / "p.folded"), "[collector]") > 10
    assert b"Boehm" not in (tmp_path / "r.jfr").read_bytes()

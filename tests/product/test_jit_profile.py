"""--jit-profile: what is saved and when, what the next run makes of it, and bad files."""

import re
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
import trace_spans
from harness import ROOT, Result, run, start, write_script
from profile_support import wait_until
from whole_files import read_jit_profile

WARM = (ROOT / "tests/stored/warm.wren").read_text()
BRIEF = WARM.replace("1e5", "1")
HEADER = "nestbox jit profile 1\n"
FLAGS = ["--jit=on", "--jit-profile=hot.txt"]
AREA = ("main", "Yard.area(_)")


def profile(folder: Path, source: str, *flags: str, status: int = 0) -> Result:
    return run(*FLAGS, *flags, write_script(folder, source), cwd=folder, status=status)


def compiled(result: Result) -> dict[str, str]:
    return dict(re.findall(r"\] (\S+) at \S+ compiled, because (.*)", result.stderr))


def test_it_has_the_hot_functions_and_the_classes_at_their_calls(tmp_path: Path) -> None:
    profile(tmp_path, WARM)
    records = read_jit_profile(tmp_path / "hot.txt")
    assert {AREA, (*AREA, "14", "Square"), (*AREA, "14", "Circle")} < records
    assert ("main", "Square.new()") not in records


def test_the_next_run_compiles_those_at_their_first_call(tmp_path: Path) -> None:
    assert compiled(profile(tmp_path, BRIEF, "--jit-log")) == {}
    (tmp_path / "hot.txt").write_text(f"{HEADER}main\tYard.area(_)\nmain\t(script).{{21}}\n")
    block = "Fn.new {|n| n + n + n + n + n + n + n + n + n + n }.call(1)"
    assert compiled(profile(tmp_path, BRIEF + block, "--jit-log")) == {
        "Yard.area(_)": "it was hot in an earlier run",
        "main.(script).{21}": "it was hot in an earlier run",
    }


def test_a_run_with_no_news_leaves_the_file_alone(tmp_path: Path) -> None:
    (tmp_path / "hot.txt").write_text(HEADER)
    before = (tmp_path / "hot.txt").stat().st_ino
    assert profile(tmp_path, BRIEF).stderr == ""
    assert profile(tmp_path, WARM, "--jit=always").stderr == ""
    assert (tmp_path / "hot.txt").stat().st_ino == before


def test_runs_that_overlap_add_up(tmp_path: Path) -> None:
    names = [f"script{n}" for n in range(6)]
    with ExitStack() as stack:
        scripts = [write_script(tmp_path, WARM, f"{name}.wren") for name in names]
        runs = [stack.enter_context(start(*FLAGS, script, cwd=tmp_path)) for script in scripts]
        assert [each.finish().returncode for each in runs] == [0] * len(names)
    assert {(name, "Yard.area(_)") for name in names} < read_jit_profile(tmp_path / "hot.txt")


def test_the_daemon_saves_for_a_process_that_is_killed(tmp_path: Path) -> None:
    path = tmp_path / "hot.txt"
    script = write_script(tmp_path, f'{WARM}import "timer" for Timer\nTimer.sleep(1e6)')
    with start(*FLAGS, script, cwd=tmp_path) as process:
        wait_until(lambda: path.exists() and "Circle" in path.read_text())
        process.send_signal(signal.SIGKILL)
        process.finish()
    assert (*AREA, "14", "Circle") in read_jit_profile(path)


def test_it_is_stopped_inside_delete_jit(tmp_path: Path) -> None:
    profile(tmp_path, WARM, "--trace=t.json")
    tracks = trace_spans.tracks(tmp_path / "t.json", "runtime")
    spans = {s.name: s for _, roots in tracks for root in roots for _, s in root.walk()}
    assert [span.name for span in spans["Delete jit"].children] == ["Stop profile saver"]
    assert spans["Delete jit"].end <= spans["Delete thread list"].start


def test_stale_records_are_harmless_and_make_way(tmp_path: Path) -> None:
    stale = [f"main\tGone.method{n}()\n" for n in range(19999)]
    (tmp_path / "hot.txt").write_text(f"{HEADER}main\tYard.area(_)\t99\tNothing\n{''.join(stale)}")
    assert profile(tmp_path, WARM + "System.print(Yard.area(shapes) - Num.pi)").stdout == "4\n"
    records = read_jit_profile(tmp_path / "hot.txt")
    assert len(records) == 20000 and {AREA, ("main", "Gone.method0()")} < records


@pytest.mark.parametrize(
    ("content", "damage"),
    [
        ("Dear diary\n", "line 1 is not that of a JIT profile"),
        ("nestbox jit profile 1", "line 1 is not that of a JIT profile"),
        (f"{HEADER}main\tYard.area(_)\nmain\tYa", "line 3 is cut short"),
        (f"{HEADER}main\tYard.area(_)\nmain\ta\tb\tc\n", "line 3 is not a record"),
        (f"{HEADER}main\tYard.area(_)\n\0\t\0\n", "line 3 is not a record"),
    ],
)
def test_a_damaged_file_is_kept_and_not_used(tmp_path: Path, content: str, damage: str) -> None:
    (tmp_path / "hot.txt").write_text(content)
    result = profile(tmp_path, BRIEF, "--jit-log")
    assert f"hot.txt is damaged ({damage}); kept it as hot.txt.damaged" in result.stderr
    assert compiled(result) == {}
    assert (tmp_path / "hot.txt.damaged").read_text() == content
    assert read_jit_profile(tmp_path / "hot.txt") == set()


def test_a_later_version_is_left_alone(tmp_path: Path) -> None:
    content = "nestbox jit profile 2\nanything\n"
    (tmp_path / "hot.txt").write_text(content)
    assert "leaving hot.txt alone: it is of version 2" in profile(tmp_path, WARM).stderr
    assert (tmp_path / "hot.txt").read_text() == content


def test_a_pipe_is_written_once_and_never_read(tmp_path: Path) -> None:
    printed = profile(tmp_path, WARM, "--jit-profile=/dev/stdout").stdout
    assert printed.startswith(HEADER) and printed.count("main\tYard.area(_)\n") == 1


def test_a_full_disk_gives_74(tmp_path: Path) -> None:
    assert "No space left" in profile(tmp_path, WARM, "--jit-profile=/dev/full", status=74).stderr

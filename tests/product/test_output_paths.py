"""What all diagnostics share: where their files go, and what happens if they cannot."""

import json
import stat
from pathlib import Path

import pytest
from harness import NESTBOX, Result, run, run_command, write_script
from whole_files import read_heap_dump

# None of these is ever empty, as the folded stacks of a run that got no time sample would be.
OUTPUTS = {
    "--profile": "p.pb.gz",
    "--alloc-profile": "a.folded",
    "--heap-dump": "h.hprof",
    "--gc-log": "g.log",
    "--trace": "t.json",
    "--record": "r.jfr",
    "--report": "r.html",
}
ALL_OUTPUTS = [f"{option}={name}" for option, name in OUTPUTS.items()]
WORK = 'var list = (1..50000).map {|n| "%(n)" }.toList\n'


def run_redirected(folder: Path, redirection: str, code: str, status: int) -> Result:
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    return run_command([*shell, NESTBOX, *ALL_OUTPUTS, "-e", code], cwd=folder, status=status)


@pytest.mark.parametrize(
    ("redirection", "code", "status", "message"),
    [
        (">&-", 'System.print("stray")', 74, "cannot write standard output: Bad file descriptor"),
        ("2>&-", 'Fiber.abort("stray")', 70, ""),
        ("<&- >&- 2>&-", 'System.print("stray")', 74, ""),
    ],
)
def test_no_file_takes_the_place_of_a_closed_stream(
    tmp_path: Path, redirection: str, code: str, status: int, message: str
) -> None:
    assert message in run_redirected(tmp_path, redirection, code, status).stderr
    assert "Runtime shutdown" in [e["name"] for e in json.loads((tmp_path / "t.json").read_text())]
    assert "stray" not in (tmp_path / "g.log").read_text()


@pytest.mark.parametrize("full", OUTPUTS.values())
def test_one_full_disk_costs_no_other_file(tmp_path: Path, full: str) -> None:
    (tmp_path / full).symlink_to("/dev/full")
    result = run(*ALL_OUTPUTS, write_script(tmp_path, WORK), cwd=tmp_path, status=74)
    assert f"{full}: No space left on device" in result.stderr
    assert result.stderr.count("nestbox: wrote") == len(OUTPUTS) - 1


@pytest.mark.parametrize("other", ["out", "./out", "sub/../out", "here/out"])
def test_two_outputs_cannot_be_one_file(tmp_path: Path, other: str) -> None:
    (tmp_path / "sub").mkdir()
    (tmp_path / "here").symlink_to(".")
    result = run("--gc-log=out", f"--trace={other}", "-e", "1", cwd=tmp_path, status=64)
    assert result.stderr == "nestbox: --gc-log and --trace both name out\n"


def test_outputs_may_share_a_name_or_a_device(tmp_path: Path) -> None:
    (tmp_path / "sub").mkdir()
    options = ["--gc-log=out", "--trace=sub/out", "--record=/dev/null", "--report=/dev/null"]
    assert run(*options, "-e", "1", cwd=tmp_path).stderr.count("nestbox: wrote") == 4


@pytest.mark.parametrize("output", ["tool", "./tool", "link"])
def test_no_output_overwrites_the_script(tmp_path: Path, output: str) -> None:
    script = write_script(tmp_path, WORK, "tool")
    (tmp_path / "link").symlink_to("tool")
    result = run(f"--trace={output}", "tool", cwd=tmp_path, status=64)
    assert result.stderr == f"nestbox: --trace would overwrite the script {output}\n"
    assert script.read_text() == WORK


def test_percent_p_is_the_process_id_for_scripts_too(tmp_path: Path) -> None:
    source = r"""
        import "debug" for Debug
        import "os" for Process
        Debug.startProfile("\%p.folded")
        Debug.dumpHeap("\%p.hprof")
        System.write(Process.pid)
    """
    pid = run("--gc-log=%p.log", write_script(tmp_path, source), cwd=tmp_path).stdout
    assert {path.suffix for path in tmp_path.glob(f"{pid}.*")} == {".folded", ".hprof", ".log"}


@pytest.mark.parametrize("name", ["/dev/stderr", "/dev/fd/2"])
def test_a_log_shares_a_redirected_stream(tmp_path: Path, name: str) -> None:
    shell = ["sh", "-c", 'exec "$@" 2> out', "sh"]
    code = 'System.gc()\nFiber.abort("no fuel")'
    run_command([*shell, NESTBOX, f"--gc-log={name}", "-e", code], cwd=tmp_path, status=70)
    text = (tmp_path / "out").read_text()
    assert text.index("GC(1) System.gc()") < text.index("no fuel") < text.index("GC summary")


def test_relative_paths_survive_a_change_of_folder(tmp_path: Path) -> None:
    home = tmp_path / "100%p"
    (home / "elsewhere").mkdir(parents=True)
    source = """
        import "debug" for Debug
        import "ffi" for Library
        Debug.stopProfile()
        Debug.startProfile("later.prof")
        Library.process.function("chdir", "int(const char*)").call("elsewhere")
    """
    result = run(*ALL_OUTPUTS, write_script(tmp_path, source), cwd=home)
    assert {path.name for path in home.iterdir()} == {*OUTPUTS.values(), "later.prof", "elsewhere"}
    assert list((home / "elsewhere").iterdir()) == []
    assert f"{home}/./h.hprof" in result.stderr


def make_earlier_files(folder: Path) -> list[Path]:
    paths = [folder / name for name in OUTPUTS.values()]
    for path in paths:
        path.write_text("earlier" * 100000)
    return paths


def assert_all_replaced(paths: list[Path]) -> None:
    assert [path for path in paths if b"earlierearlier" in path.read_bytes()] == []
    assert json.loads(paths[0].with_name("t.json").read_text())
    assert read_heap_dump(paths[0].with_name("h.hprof"))


def test_a_failed_start_spares_every_earlier_file(tmp_path: Path) -> None:
    paths = make_earlier_files(tmp_path)
    result = run(*ALL_OUTPUTS, "--native=./absent.so", "-e", "1", cwd=tmp_path, status=66)
    assert {path.read_text() for path in paths} == {"earlier" * 100000}
    assert "left the earlier g.log as it was" in result.stderr and "wrote" not in result.stderr


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_that_is_replaced_keeps_its_mode(tmp_path: Path, mode: int) -> None:
    paths = make_earlier_files(tmp_path)
    for path in paths:
        path.chmod(mode)
    run(*ALL_OUTPUTS, "-e", "1", cwd=tmp_path)
    assert_all_replaced(paths)
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {mode}


@pytest.mark.parametrize("folder", ["rw", "ro"])
def test_files_may_be_bind_mounts(tmp_path: Path, folder: str) -> None:
    paths = make_earlier_files(tmp_path)
    mounts = f"""
        mkdir inside && mount -t tmpfs none inside
        for name in {" ".join(OUTPUTS.values())}; do
          touch inside/$name && mount --bind $name inside/$name
        done
        mount -o remount,bind,{folder} inside && cd inside && "$@" && ls -A
    """
    container = ["unshare", "--map-root-user", "--mount", "sh", "-ec", mounts, "sh"]
    result = run_command([*container, NESTBOX, *ALL_OUTPUTS, "-e", "1"], cwd=tmp_path)
    assert_all_replaced(paths)
    assert sorted(result.stdout.split()) == sorted(OUTPUTS.values())

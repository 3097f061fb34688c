"""The process is the host's, or on the command line behaves as other programs' do."""

import json
import signal
from pathlib import Path

import pytest
from harness import BUILD, CHOSEN_GC, NESTBOX, Result, run, run_command, write_script

DIAGNOSTICS = (
    "--profile=p.pb.gz --alloc-profile=a.folded --heap-dump=h.hprof --gc-log=g.log --trace=t.json "
    "--record=r.jfr --report=r.html --attach --check-refs"
)
# Ways of particular_host.c. Boehm's collector needs signals, threads' own stacks, and all of libgc.
WAYS = ["sigwait", "sandbox", "fork", "alarms", "tidy", "fpe"]
WAYS_WITHOUT_BOEHM = ["coroutines", "poll", "signals", "libgc-first", "libgc-afterwards"]


def assert_host_is_content(folder: Path, way: str, options: str) -> None:
    command = [BUILD / "tests/particular_host", way]
    assert run_command(command, cwd=folder, env={"NESTBOX_OPTIONS": options}).stdout == "ok\n"


@pytest.mark.parametrize("options", ["", DIAGNOSTICS], ids=["plain", "diagnostics"])
@pytest.mark.parametrize("way", WAYS + WAYS_WITHOUT_BOEHM)
def test_a_host_keeps_its_ways(tmp_path: Path, way: str, options: str) -> None:
    needs = "--gc=concurrent" if CHOSEN_GC and way in WAYS_WITHOUT_BOEHM else ""
    assert_host_is_content(tmp_path, way, f"{needs} {options}")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("options", ["--gc=boehm", "--gc=concurrent --gc-threads=2"])
def test_it_does_with_any_collector(tmp_path: Path, way: str, options: str) -> None:
    assert_host_is_content(tmp_path, way, options)


@pytest.mark.parametrize("workers", [0, 2])
def test_a_host_may_forbid_threads_and_files(tmp_path: Path, workers: int) -> None:
    assert_host_is_content(tmp_path, "no-threads", f"--gc=concurrent --gc-threads={workers}")


# Each starts a program that prints its mask.
STARTS = {
    "system": 'c.function("system", "int(const char*)").call("exec grep SigBlk /proc/self/status")',
    "execlp": """
        var execlp = c.function("execlp", "int(const char*, const char*, ...)")
        execlp = execlp.with("const char*, const char*, void*")
        execlp.call("grep", "grep", "SigBlk", "/proc/self/status", null)
    """,
    **{
        way: f'fixture.function("print_mask_of_child", "void(const char*)").call("{way}")'
        for way in ["popen", "posix_spawnp", "execle", "fork"]
    },
}


@pytest.mark.parametrize("where", ["Fn.new {{\n{}\n}}.call()", "Thread.start {{\n{}\n}}"])
@pytest.mark.parametrize("start", STARTS)
def test_a_program_that_a_script_starts_has_no_signal_blocked(
    tmp_path: Path, start: str, where: str
) -> None:
    source = f"""
        import "ffi" for Library
        import "thread" for Thread
        var c = Library.open("c")
        var fixture = Library.open("{BUILD / "tests/libfixture.so"}")
    """ + where.format(STARTS[start])
    assert run(write_script(tmp_path, source)).stdout.split() == ["SigBlk:", "0" * 16]


def run_limited(folder: Path, limit: str, source: str, status: int) -> Result:
    shell = ["sh", "-c", f'ulimit -c 0; ulimit -S {limit}; exec "$@"', "sh"]
    script = write_script(folder, source)
    result = run_command([*shell, NESTBOX, "--trace=t.json", script], cwd=folder, status=status)
    assert "Runtime shutdown" in [e["name"] for e in json.loads((folder / "t.json").read_text())]
    return result


def test_the_soft_limit_on_cpu_time_ends_a_script_in_order(tmp_path: Path) -> None:
    source = 'System.print("before")\nwhile (true) {}'
    assert run_limited(tmp_path, "-t 1", source, -signal.SIGXCPU).stdout == "before\n"


def test_a_scripts_write_past_the_size_limit_is_an_error(tmp_path: Path) -> None:
    source = """
        import "io" for File
        System.print(Fiber.new { File.create("big") {|file| file.writeBytes("x" * 1e6) } }.try())
    """
    assert run_limited(tmp_path, "-f 200", source, 0).stdout == "file too large\n"


def test_native_codes_write_past_the_size_limit_ends_it_in_order(tmp_path: Path) -> None:
    source = """
        import "ffi" for Library
        import "io" for File
        import "timer" for Timer
        File.create("big") {}
        System.print("before")
        Library.process.function("truncate", "int(const char*, long)").call("big", 1e6)
        Timer.sleep(1e9)
    """
    assert run_limited(tmp_path, "-f 200", source, -signal.SIGXFSZ).stdout == "before\n"

"""The `ffi` module: the scripts in tests/ffi, the examples, and threads that outlast a script."""

import re
import signal
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run, run_command, start, write_script

ENV = {"LD_LIBRARY_PATH": str(BUILD / "tests")}
SCRIPTS = sorted([*ROOT.glob("tests/ffi/*.wren"), *ROOT.glob("examples/ffi/*.wren")])
SCRIPTS.remove(ROOT / "tests/ffi/support.wren")

PRELUDE = """
import "ffi" for Library, Callback, Buffer
import "io" for Stdout
import "os" for Process
var C = Fn.new {|name, signature| Library.open("fixture").function(name, signature) }
var Int = Fn.new {|fn| Callback.new("int(int)", fn) }
var OnThreads = C.call("sum_on_threads", "int(pointer, int, int)")
var Background = C.call("start_background", "bool(pointer)")
var entered = false
"""


def check_expectations(script: Path, *flags: str) -> None:
    expected = re.findall(r"// expect: (.*)", script.read_text())
    result = run(*flags, script, env=ENV)
    assert expected and (result.stdout.splitlines(), result.stderr) == (expected, "")


@pytest.mark.parametrize("flags", [[], ["--gc-stress"]], ids=["plain", "stress"])
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_script(script: Path, flags: list[str]) -> None:
    check_expectations(script, *flags)


@pytest.mark.parametrize("version", ["199", "20240116.0", "1.1"])
def test_a_short_name_finds_the_highest_version(tmp_path: Path, version: str) -> None:
    (tmp_path / f"libpick.so.{version}").symlink_to(BUILD / "tests/libfixture.so")
    for other in ["libpick.so.0", "libpick.so.999.bak", "libpicky.so.999"]:
        (tmp_path / other).symlink_to(BUILD / "tests/libnative.so")
    (tmp_path / "libbroken.so.77").write_text("not a library")
    code = """
        import "ffi" for Library
        System.print(Library.open("pick").has("answer"))
        System.print(Fiber.new { Library.open("broken") }.try())
    """
    result = run("-e", code, env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert re.fullmatch(r"true\n.*libbroken.so.77: file too short.\n", result.stdout)


def test_code_in_the_manual(tmp_path: Path) -> None:
    blocks = re.findall(r"```wren\n(.*?)```", (ROOT / "docs/ffi.md").read_text(), re.DOTALL)
    check_expectations(write_script(tmp_path, "".join(blocks)))


@pytest.mark.parametrize(
    ("body", "message"),
    [('Fiber.abort("lost")', "lost\n[(eval) line 10] in"), ("Fiber.yield()", "cannot yield")],
)
def test_error_on_a_thread_of_c_is_reported(body: str, message: str) -> None:
    code = f"System.print(OnThreads.call(Int.call {{|n| n == 1 ? {body} : 5 }}, 1, 3))"
    result = run("-e", PRELUDE + code, env=ENV)
    assert result.stdout == "10\n"
    assert result.stderr.count(message) == 1


@pytest.mark.parametrize("rest", ["return 1", "while (true) {}"])
def test_script_ends_while_a_thread_of_c_calls_back(rest: str) -> None:
    code = f"Background.call(Int.call {{\nentered = true\n{rest}\n}})\nwhile (!entered) {{}}"
    assert run("-e", PRELUDE + code, env=ENV).stderr == ""


@pytest.mark.parametrize(
    "call",
    [
        "OnThreads.call(exit, 1, 1)",
        'C.call("sum_up_to", "int(pointer, int)").call(exit, 1)',
    ],
)
def test_callback_can_exit(call: str) -> None:
    code = f'var exit = Int.call {{ System.print("bye") && Process.exit(3) }}\n{call}'
    assert run("-e", PRELUDE + code, env=ENV, status=3).stdout == "bye\n"


def test_timeout_stops_a_callback() -> None:
    code = 'C.call("sum_up_to", "int(pointer, int)").call(Int.call {\nwhile (true) {}\n}, 9)'
    run("--timeout=100ms", "-e", PRELUDE + code, env=ENV, status=70)


def test_callbacks_outlive_their_vm() -> None:
    code = """
        import "ffi" for Library, Callback
        var fixture = Library.open("fixture")
        var entered = false
        fixture.function("keep", "void(pointer)").call(Callback.new("int(int)") {|n| n * 2 })
        fixture.function("start_background", "bool(pointer)").call(Callback.new("int(int)") {
          entered = true
          %s
        })
        while (!entered) {}
    """
    scripts = [code % "return 1", code % "while (true) {}"] * 3
    result = run_command([BUILD / "tests/ffi_late_host", *scripts], env=ENV)
    assert (result.stdout, result.stderr) == ("before: 42\nafter: 0\n" * 6, "")


def test_thread_in_c_holds_up_no_dump_and_is_not_interrupted(tmp_path: Path) -> None:
    code = """
        import "ffi" for Library, Buffer
        import "debug" for Debug
        import "thread" for Thread
        var read = Library.process.function("read", "ssize_t(int, void*, size_t)")
        var reader = Thread.start("reader") {
          var byte = Buffer.new(1)
          System.print([read.call(0, byte, 1), byte.readString()])
        }
        while (reader.state != "native") Thread.sleep(1)
        for (i in 1..20) Thread.sleep(1) || System.gc()
        Debug.dumpHeap("heap.hprof")
        Library.process.function("puts", "int(string)").call("dumped")
        reader.join()
    """
    with start(write_script(tmp_path, code), cwd=tmp_path) as process:
        process.wait_for_line("dumped")
        process.send_signal(signal.SIGQUIT)
        process.wait_for_line('^"reader"', stream="stderr")
        process.send("x")
        assert process.finish().stdout == "dumped\n[1, x]\n"

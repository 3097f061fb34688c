"""The libraries as hosts meet them: exports, NESTBOX_OPTIONS, every way out, and --native."""

import json
import re
import zlib
from pathlib import Path

import pytest
from harness import BUILD, NESTBOX, ROOT, Result, run, run_command, write_script

HOST = BUILD / "tests/host"
NATIVE = f"--native={BUILD / 'tests/libnative.so'}"
CHECKSUM = f"--native={BUILD / 'examples/libchecksum.so'}"
EXAMPLES = ROOT / "examples/embedding"

QUIT = "class Host {\nforeign static quit(status)\n}\nHost.quit(3)"
RESOURCE = "foreign class Resource {\nconstruct new() {}\n}\nvar kept = Resource.new()"
NATIVE_CLASS = "class Native {\nforeign static twice(n)\nforeign static onThread(fn)\n}\n"


def declared_functions() -> set[str]:
    text = "".join((ROOT / "include" / name).read_text() for name in ("wren.h", "nestbox.h"))
    return set(re.findall(r"^(?:WREN|NESTBOX)_API [^(]*?(\w+)\(", text, re.MULTILINE))


def exported(*arguments: str | Path) -> set[str]:
    listing = run_command(["nm", "--defined-only", "--extern-only", *arguments]).stdout
    names = {line.split()[2] for line in listing.splitlines() if len(line.split()) == 3}
    return {name for name in names if "asan" not in name}


def host(options: str, ending: str, *sources: str, cwd: Path, status: int = 0) -> Result:
    environment = {"NESTBOX_OPTIONS": options}
    return run_command([HOST, ending, *sources], env=environment, cwd=cwd, status=status)


def span_names(trace: Path) -> set[str]:
    return {event["name"] for event in json.loads(trace.read_text())}


def test_the_libraries_export_the_headers_and_nothing_else() -> None:
    declared = declared_functions()
    assert {"wrenCall", "nestboxDumpHeap"} <= declared
    assert exported("--dynamic", BUILD / "libnestbox.so") == declared
    assert exported(BUILD / "libnestbox.a") == declared
    assert exported("--dynamic", NESTBOX) >= declared


def test_every_function_is_documented_and_tested() -> None:
    manual = (ROOT / "docs/embedding.md").read_text()
    tests = "".join(path.read_text() for path in (ROOT / "tests/unit").glob("*_api_test.c"))
    assert {name for name in declared_functions() if f"`{name}" not in manual} == set()
    assert {name for name in declared_functions() if f"{name}(" not in tests} == set()


@pytest.mark.parametrize(
    ("language", "standard", "header"), [("c", "c99", "nestbox.h"), ("c++", "c++11", "wren.hpp")]
)
def test_the_headers_are_standard(language: str, standard: str, header: str) -> None:
    flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    source = f"#include <{header}>\n#include <nestbox.h>\nWrenVM *vm;\n"
    command = ["cc", "-x", language, *flags, f"-I{ROOT / 'include'}", "-"]
    assert run_command(command, stdin=source).stderr == ""


def test_the_shared_library_can_be_closed_and_opened_again() -> None:
    library = BUILD / "libnestbox.so"
    assert "[libnestbox.so.0]" in run_command(["readelf", "--dynamic", library]).stdout
    output = run_command([BUILD / "tests/dlopen_host", library, "plain"]).stdout
    assert output.split() == ["42", "stayed", "42", "42"]


@pytest.mark.parametrize(
    ("gc", "mode", "fate"),
    [
        ("concurrent", "plain", "went"),
        ("concurrent", "record", "stayed"),
        ("concurrent", "leave", "stayed"),
        ("boehm", "plain", "stayed"),
    ],
)
def test_a_plug_in_with_the_static_library_can_be_closed(
    tmp_path: Path, gc: str, mode: str, fate: str
) -> None:
    command = [BUILD / "tests/dlopen_host", BUILD / "tests/libplugin.so", mode]
    result = run_command(command, cwd=tmp_path, env={"NESTBOX_OPTIONS": f"--gc={gc}"})
    assert result.stdout.split() == ["42", fate, "42", "42"]


@pytest.mark.parametrize("program", ["host", "static_host"])
@pytest.mark.parametrize("ending", ["free", "exit", "atexit", "busy", "fork"])
def test_every_ending_flushes_once(program: str, ending: str, tmp_path: Path) -> None:
    result = run_command(
        [BUILD / "tests" / program, ending, "System.print(1)"],
        env={"NESTBOX_OPTIONS": "--trace=t.json --heap-dump=h.hprof"},
        cwd=tmp_path,
    )
    assert result.stdout == "1\ninterpret: 0\n" + ("still here\n" if ending == "atexit" else "")
    assert "Runtime shutdown" in span_names(tmp_path / "t.json")
    assert (tmp_path / "h.hprof").read_bytes().startswith(b"JAVA PROFILE")
    assert len([line for line in result.stderr.splitlines() if "h.hprof" in line]) == 1


def test_exit_inside_a_foreign_method_flushes_and_keeps_its_status(tmp_path: Path) -> None:
    host("--trace=t.json", "free", QUIT, cwd=tmp_path, status=3)
    assert "Runtime shutdown" in span_names(tmp_path / "t.json")


def test_only_freeing_the_vm_runs_the_last_finalizers(tmp_path: Path) -> None:
    assert host("", "free", RESOURCE, cwd=tmp_path).stdout == "interpret: 0\nfinalized\n"
    assert host("", "exit", RESOURCE, cwd=tmp_path).stdout == "interpret: 0\n"


def test_each_vm_gets_files_of_its_own(tmp_path: Path) -> None:
    host("--trace=t.json", "exit", "1", "2", cwd=tmp_path)
    assert "Runtime shutdown" in span_names(tmp_path / "t.json") & span_names(tmp_path / "t.2.json")


@pytest.mark.parametrize("options", ["--no-such-option", "--trace=missing/t.json"])
def test_bad_options_in_the_environment_do_not_stop_a_host(options: str, tmp_path: Path) -> None:
    result = host(options, "free", "System.print(1)", cwd=tmp_path)
    assert result.stdout == "1\ninterpret: 0\n"
    assert options.removeprefix("--trace=") in result.stderr
    assert "starting without NESTBOX_OPTIONS" in result.stderr


def test_the_game_finds_its_leak() -> None:
    command = [BUILD / "examples/game", EXAMPLES / "game.wren"]
    checked = {"NESTBOX_OPTIONS": "--check-refs"}
    leaky = run_command(command, env=checked)
    spawned, alive = map(int, re.findall(r"\d+", leaky.stdout))
    report = re.sub(r"\+0x[0-9a-f]+", "+0x...", leaky.stderr)
    assert report.startswith(f"nestbox: {spawned - alive} global references were never deleted\n")
    assert "world_spawn (game+0x...), from [game line 19] in update(_)" in report
    assert report in (ROOT / "docs/references.md").read_text()

    fixed = run_command([*command, "--fixed"], env=checked)
    assert (fixed.stdout, fixed.stderr) == (leaky.stdout, "")


def test_the_checksum_example() -> None:
    assert run(CHECKSUM, EXAMPLES / "checksum.wren").stdout == f"{zlib.adler32(b'nestbox')}\n"


def test_a_library_is_loaded_first_and_unloaded_last(tmp_path: Path) -> None:
    source = f'import "provided" for Greeting\nSystem.print(Greeting)\n{RESOURCE}'
    result = run(CHECKSUM, NATIVE, "--check-refs", write_script(tmp_path, source))
    assert (result.stdout, result.stderr) == ("hello\n", "load\nfinalize\nunload\n")


def test_warnings_come_once_for_each_place_and_leaks_are_still_found(tmp_path: Path) -> None:
    source = """
        class Native {
          foreign static sloppy(value)
        }
        var sum = 0
        for (i in 1..100) sum = sum + Native.sloppy(i)
        System.print(sum + Native.sloppy(true))
    """
    script = write_script(tmp_path, source).name
    result = run(NATIVE, "--check-refs=warn", script, cwd=tmp_path)
    assert result.stdout == run(NATIVE, script, cwd=tmp_path).stdout == "201\n"
    place = r"\n  at sloppy \(libnative.so\+0x\w+\)(?:, from \[./main line (\d)\] .*)?\n"
    no_slot = "wrenSetSlotDouble: there is no slot 3; the slot count is 2."
    assert re.findall(f"nestbox: warning: (.*){place}", result.stderr) == [
        ("wrenGetSlotBool: slot 1 holds 1, not a bool.", "5"),
        (no_slot, "5"),
        ("wrenReleaseHandle: cannot delete a global reference that has been deleted.", ""),
        (no_slot, "6"),
    ]
    assert result.stderr.count("warning") == 4
    assert "nestbox: 101 global references were never deleted" in result.stderr
    run(NATIVE, "--check-refs", script, cwd=tmp_path, status=70)
    assert "no value but warn" in run("--check-refs=loud", script, status=64).stderr


def test_a_library_works_on_any_thread(tmp_path: Path) -> None:
    source = """
        import "thread" for Thread
        System.print(Native.onThread { Native.twice(4) })
        Thread.start { System.print(Native.twice(5)) }.join()
        System.gc()
    """
    assert run(NATIVE, write_script(tmp_path, NATIVE_CLASS + source)).stdout == "8\n10\n"


def test_a_host_can_be_given_a_library(tmp_path: Path) -> None:
    result = host(NATIVE, "free", NATIVE_CLASS + "System.print(Native.twice(4))", cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("8\ninterpret: 0\n", "load\nunload\n")


def test_a_bare_name_is_found_in_the_current_folder() -> None:
    result = run("--native=libchecksum.so", EXAMPLES / "checksum.wren", cwd=BUILD / "examples")
    assert result.stdout == f"{zlib.adler32(b'nestbox')}\n"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--native=./missing.so", "missing.so: cannot open shared object file"),
        ("--native=libm.so.6", "libm.so.6 defines no hook of nestbox.h"),
        (NATIVE, "its nestboxOnLoad failed"),
    ],
)
def test_a_library_that_cannot_be_loaded(option: str, message: str) -> None:
    result = run(option, "-e", "System.print(1)", env={"REFUSE_TO_LOAD": "1"}, status=66)
    assert message in result.stderr
    assert result.stdout == ""
    assert "unload" not in result.stderr


def test_a_method_that_no_library_has() -> None:
    result = run(NATIVE, "-e", "class A {\nforeign absent()\n}", status=70)
    assert "Could not find foreign method 'absent()' for class A" in result.stderr


def test_the_stepper_numbers_each_frame_though_its_root_fiber_is_reused() -> None:
    command = [BUILD / "examples/game", EXAMPLES / "game.wren"]
    steps = run_command(command, env={"NESTBOX_OPTIONS": "--step"}).stderr
    switches = re.findall(r"fiber (\d+) ended; start fiber (\d+) in \(host\)", steps)
    assert switches[:3] == [("1", "2"), ("2", "3"), ("3", "4")]

"""Live control through `nestbox ctl`, and through a bare socket for what no client would send."""

import gzip
import os
import re
import signal
import socket
import stat
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import gc_logs
import pytest
from harness import ROOT, Argument, Process, run
from live_control import (
    BUSY,
    IDLE,
    NOBODY,
    connect,
    exchange,
    finish,
    has_socket,
    needs_root,
    read_reply,
    request,
    running,
    socket_path,
)
from profile_support import wait_until
from whole_files import read_recording


def ctl(vm: Process, *words: Argument, cwd: Path | None = None) -> str:
    return run("ctl", vm.pid, *words, cwd=cwd).stdout


def failure(vm: Process, *words: Argument, status: int = 70) -> str:
    result = run("ctl", vm.pid, *words, status=status)
    assert result.stdout == ""
    return result.stderr


@pytest.fixture
def vm(tmp_path: Path) -> Iterator[Process]:
    """A VM that waits with its socket open, and must end unharmed."""
    with running(tmp_path, IDLE) as process:
        ctl(process, "VM.version")
        yield process
        finish(process)


# The handshake


def test_the_socket_comes_on_demand_and_goes_at_shutdown(tmp_path: Path) -> None:
    with running(tmp_path, IDLE) as vm:
        assert not socket_path(vm.pid).exists()
        with ThreadPoolExecutor(6) as pool:
            replies = set(pool.map(lambda _: ctl(vm, "VM.version"), range(6)))
        assert len(replies) == 1 and replies.pop().startswith("nestbox version ")
        assert has_socket(vm)
        assert stat.S_IMODE(socket_path(vm.pid).stat().st_mode) == 0o600
        assert not Path(f"/tmp/.attach_pid{vm.pid}").exists()
        assert finish(vm) == ""


def test_a_vm_that_only_waits_for_its_threads_still_answers(tmp_path: Path) -> None:
    source = """
        import "io" for Stdin, Stdout
        import "thread" for Thread
        Thread.start("server") {
          System.print("ready")
          Stdout.flush()
          Fiber.new { Stdin.readLine() }.try()
          System.print("done 1234")
        }
    """
    trace = tmp_path / "trace.json"
    with running(tmp_path, source, f"--trace={trace}") as vm:
        while "Wait for threads" not in trace.read_text():
            assert vm.is_running()
        assert '"server"' in ctl(vm, "Thread.print")
        finish(vm)


def test_a_socket_that_was_removed_comes_back(vm: Process) -> None:
    socket_path(vm.pid).unlink()
    assert re.fullmatch(r"\d+\.\d{3} s\n", ctl(vm, "VM.uptime"))


def test_a_dead_socket_is_replaced(tmp_path: Path) -> None:
    with running(tmp_path, IDLE) as vm:
        with socket.socket(socket.AF_UNIX) as dead:
            dead.bind(str(socket_path(vm.pid)))
        assert "nestbox" in ctl(vm, "VM.version")
        finish(vm)


def test_ctl_does_not_talk_to_a_socket_that_is_not_the_vms(tmp_path: Path) -> None:
    with running(tmp_path, IDLE) as vm, socket.socket(socket.AF_UNIX) as other:
        other.bind(str(socket_path(vm.pid)))
        other.listen()
        assert f"does not belong to process {vm.pid}" in failure(vm, "help", status=66)


def test_sigquit_still_prints_the_threads(vm: Process, tmp_path: Path) -> None:
    stale_trigger = tmp_path / f".attach_pid{vm.pid}"
    stale_trigger.touch()
    os.utime(stale_trigger, (0, 0))
    vm.send_signal(signal.SIGQUIT)
    vm.wait_for_line('"main"', stream="stderr")


def test_a_handshake_during_shutdown_does_not_end_the_vm(tmp_path: Path) -> None:
    with running(tmp_path, IDLE) as vm:
        (tmp_path / f".attach_pid{vm.pid}").touch()
        vm.close_stdin()
        while vm.is_running():
            vm.send_signal(signal.SIGQUIT)
        assert finish(vm) == ""


def test_no_attach_is_refused_without_a_signal(tmp_path: Path) -> None:
    with running(tmp_path, IDLE, "--no-attach") as vm:
        assert "--no-attach" in failure(vm, "help", status=66)
        assert finish(vm) == ""


def test_no_attach_ignores_the_handshake(tmp_path: Path) -> None:
    with running(tmp_path, IDLE, "--no-attach") as vm:
        (tmp_path / f".attach_pid{vm.pid}").touch()
        vm.send_signal(signal.SIGQUIT)
        vm.wait_for_line("refused a client", stream="stderr")
        assert not has_socket(vm)
        finish(vm)


@pytest.mark.parametrize("handler", ["signal.SIG_DFL", "lambda *_: print('signalled')"])
def test_ctl_signals_no_other_program(handler: str) -> None:
    program = f"import signal, sys; signal.signal(3, {handler}); print('ready'); sys.stdin.read()"
    with Process([sys.executable, "-uc", program]) as other:
        other.wait_for_line("ready")
        assert "is not a nestbox VM" in failure(other, "help", status=66)
        result = other.finish()
        assert (result.returncode, result.stdout) == (0, "ready\n")


def test_ctl_names_a_process_that_is_not_there() -> None:
    above_every_id = 2**31 - 1
    assert "No such process" in run("ctl", above_every_id, "help", status=66).stderr


@pytest.mark.parametrize("words", [[], [""], ["x"], ["12x"], ["9" * 30]])
def test_ctl_needs_a_process_id(words: list[str]) -> None:
    assert "process id" in run("ctl", *words, status=64).stderr


@needs_root
def test_another_user_is_refused_even_if_the_mode_lets_it_in(vm: Process) -> None:
    def ask_as_nobody() -> str:
        os.seteuid(NOBODY)
        try:
            return exchange(vm, request("VM.version"))
        finally:
            os.seteuid(0)

    with pytest.raises(PermissionError):
        ask_as_nobody()
    socket_path(vm.pid).chmod(0o666)
    assert ask_as_nobody() == "1\nonly the VM's own user and root may attach\n"


# The commands


def test_help_and_the_manual_have_every_command(vm: Process) -> None:
    rows = re.findall(r"^(\S+)  +\S.*$", ctl(vm), re.MULTILINE)
    manual = (ROOT / "docs/live-control.md").read_text()
    assert len(rows) == 19
    assert rows[:4] == ["help", "VM.version", "VM.uptime", "VM.flags"]
    assert "Write out a recording, and leave it running." in ctl(vm, "help", "JFR.dump")
    for name in rows:
        syntax = re.search(r"Syntax : (.*)", ctl(vm, "help", name))
        assert syntax and f"`{syntax[1]}`" in manual
    assert re.findall(r"^(\S+)  +\S.*$", run("ctl", "--help").stdout, re.MULTILINE) == rows


def test_flags_and_collections(tmp_path: Path) -> None:
    with running(tmp_path, IDLE, "--gc-log", "--max-heap=64M") as vm:
        assert "--gc-log" in ctl(vm, "VM.flags").split()
        assert ctl(vm, "GC.run").startswith("Collected: ")
        info = ctl(vm, "GC.heap_info")
        log = gc_logs.parse(finish(vm))
    assert "limit 64.0 MB" in info
    [last] = gc_logs.parse(info[info.index("[") :]).collections
    assert last.cause == "GC.run" and last in log.collections


def test_threads_and_references(tmp_path: Path) -> None:
    source = f'import "debug" for GlobalRef\nvar held = GlobalRef.new(1..2)\n{BUSY}'
    with running(tmp_path, source) as vm:
        wait_until(lambda: "Work.spin" in ctl(vm, "Thread.print", "-l"))
        assert "Range" in ctl(vm, "Refs.print")
        finish(vm)


def test_histogram(vm: Process, tmp_path: Path) -> None:
    assert re.search(r" 1234 .*Kept", ctl(vm, "GC.class_histogram"))
    ctl(vm, "GC.class_histogram", "-all", "classes.txt", cwd=tmp_path)
    assert re.search(r" 1234 .*Kept", (tmp_path / "classes.txt").read_text())


def test_a_dump_goes_to_the_clients_folder_and_replaces_nothing(
    vm: Process, tmp_path: Path
) -> None:
    dump = tmp_path / "elsewhere" / 'it\'s a "dump".hprof'
    dump.parent.mkdir()
    reply = ctl(vm, "GC.heap_dump", dump.name, cwd=dump.parent)
    assert f"Heap dump file created [{dump.stat().st_size} bytes" in reply
    assert re.search(r"1,234 .*Kept|Kept.* 1,234", run("heap", dump).stdout)

    dump.write_text("precious")
    assert "-overwrite" in failure(vm, "GC.heap_dump", dump)
    assert dump.read_text() == "precious"
    ctl(vm, "GC.heap_dump", "-overwrite", "-gz=1", dump)
    assert gzip.decompress(dump.read_bytes()).startswith(b"JAVA PROFILE")

    ctl(vm, "GC.heap_dump", tmp_path / "%p.hprof")
    assert (tmp_path / f"{vm.pid}.hprof").exists()


def test_a_profile_starts_and_stops(tmp_path: Path) -> None:
    profile = tmp_path / "cpu.folded"

    def finds_the_spinner(vm: Process) -> bool:
        ctl(vm, "Profile.start", profile)
        assert "already" in failure(vm, "Profile.start", profile)
        ctl(vm, "Profile.stop")
        return profile.exists() and "Work.spin" in profile.read_text()

    with running(tmp_path, BUSY) as vm:
        wait_until(lambda: finds_the_spinner(vm))
        assert "profile" in failure(vm, "Profile.stop")
        finish(vm)


def test_a_profile_takes_options_and_returns_its_table(vm: Process) -> None:
    def finds_the_wait() -> bool:
        ctl(vm, "Profile.start", "--profile-mode=wall", "--profile-interval=200us")
        return bool(re.search(r"(?s)\nWall.* profile: .*Stdin\.readLine", ctl(vm, "Profile.stop")))

    wait_until(finds_the_wait)
    assert "at least 10 us" in failure(vm, "Profile.start", "--profile-interval=1us")
    assert "no mode" in failure(vm, "Profile.start", "--alloc-profile", "--profile-mode=wall")
    assert "no profile" in failure(vm, "Profile.stop")


def test_an_allocation_profile_starts_and_stops(tmp_path: Path) -> None:
    source = f"""
        import "thread" for Thread
        Thread.daemon("maker") {{
          while (true) List.filled(100, 0)
        }}
        {IDLE}
    """

    def finds_the_lists(vm: Process) -> bool:
        ctl(vm, "Profile.start", "--alloc-profile", "a.folded", cwd=tmp_path)
        ctl(vm, "Profile.start")
        tables = ctl(vm, "Profile.stop")
        assert "CPU profile: " in tables and "Allocation profile: " in tables
        return "[new List]" in (tmp_path / "a.folded").read_text()

    with running(tmp_path, source) as vm:
        wait_until(lambda: finds_the_lists(vm))
        finish(vm)


def test_recordings_are_numbered_dumped_and_stopped(vm: Process, tmp_path: Path) -> None:
    assert ctl(vm, "JFR.start").startswith("Started recording 1.")
    ctl(vm, "JFR.dump", "name=1", "filename=a b.jfr", cwd=tmp_path)
    assert (tmp_path / "a b.jfr").read_bytes().startswith(b"FLR\0")
    assert re.match(r"Recording 1: name=1 .*\(running\)", ctl(vm, "JFR.check"))
    assert ctl(vm, "JFR.start").startswith("Started recording 2.")
    assert "name" in failure(vm, "JFR.stop")
    ctl(vm, "JFR.stop", "name=1")
    assert ctl(vm, "JFR.check").startswith("Recording 2: ")


def test_the_jdks_spellings(vm: Process, tmp_path: Path) -> None:
    assert '"main"' in ctl(vm, "Thread.print", "-l=true", "-e=false")
    assert "Kept" in ctl(vm, "GC.class_histogram", "-all=true", "-parallel=2")
    assert "--max-depth" in ctl(vm, "VM.flags", "-all")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\S+: [\d.]+ s\n", ctl(vm, "VM.uptime", "-date"))
    assert ctl(vm, "help", "-all").count("Syntax : ") == len(re.findall(r"\S  +\S", ctl(vm)))

    dump = tmp_path / "heap.hprof"
    dump.write_text("precious")
    assert "exists" in failure(vm, "GC.heap_dump", "-overwrite=false", dump)
    assert "unexpected" in failure(vm, "GC.heap_dump", "-overwrite=perhaps", dump)
    assert dump.read_text() == "precious"
    ctl(vm, "GC.heap_dump", "-overwrite=true", "-parallel=2", dump)
    assert dump.read_bytes().startswith(b"JAVA PROFILE")

    quiet = ["settings=default", "disk=true", "path-to-gc-roots=false", "flush-interval=1s"]
    assert "changes nothing" not in ctl(vm, "JFR.start", *quiet)
    assert "settings changes nothing" in ctl(vm, "JFR.start", "settings=profile")
    assert ctl(vm, "JFR.check", "verbose=true").count("(running)") == 2
    assert "true or false" in failure(vm, "JFR.start", "disk=big")


def test_recordings_get_their_names_as_in_the_jdk(tmp_path: Path) -> None:
    time = r"\d{4}(_\d\d){5}"
    (tmp_path / "kept").mkdir()
    with running(tmp_path, IDLE) as vm:
        ctl(vm, "JFR.start", "dumponexit=true")
        ctl(vm, "JFR.dump", "filename=100%-%p-%t.jfr", cwd=tmp_path)
        ctl(vm, "JFR.dump", "name=1", "filename=kept", cwd=tmp_path)
        finish(vm)
    files = sorted(tmp_path.rglob("*.jfr"))
    invented = f"nestbox-pid-{vm.pid}-id-1-{time}"
    patterns = [f"100%-{vm.pid}-{time}", f"kept/{invented}", invented]
    for file, pattern in zip(files, patterns, strict=True):
        assert re.fullmatch(rf"{pattern}\.jfr", str(file.relative_to(tmp_path)))
        read_recording(file)


def test_a_profile_takes_its_own_flags(vm: Process, tmp_path: Path) -> None:
    profile = tmp_path / "waiting.folded"
    assert "cpu or wall" in failure(vm, "Profile.start", "--profile-mode=sun")
    ctl(vm, "Profile.start", "--profile-mode=wall", "--profile-duration=20ms", profile)
    wait_until(lambda: profile.exists() and "readLine" in profile.read_text())
    ctl(vm, "Profile.stop")
    assert "--profile-mode=cpu" in ctl(vm, "VM.flags")


def test_every_failure_has_a_reason(vm: Process, tmp_path: Path) -> None:
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    for words, reason in [
        (["GC.rum"], "did you mean GC.run?"),
        (["\x1b[2J"], r"unknown command '\x1b[2J'"),
        (["help", "nothing"], "unknown command 'nothing'"),
        (["GC.run", "now"], "GC.run takes no arguments"),
        (["Thread.print", "-x"], "unexpected '-x'"),
        (["GC.heap_dump"], "needs a file"),
        (["GC.heap_dump", ""], "name is empty"),
        (["GC.heap_dump", "a", "b"], "unexpected"),
        (["GC.heap_dump", "-gz", "a"], "unexpected '-gz'"),
        (["GC.heap_dump", "-gz=10", f"{tmp_path}/a"], "from 1 to 9"),
        (["GC.heap_dump", f"{tmp_path}/no/such"], "No such file"),
        (["GC.heap_dump", "-overwrite", str(pipe)], "not a regular file"),
        (["JFR.start", f"filename={pipe}"], "not a regular file"),
        (["JFR.start", "colour=red"], "unknown option 'colour'"),
    ]:
        assert reason in failure(vm, *words)
    assert "longer than 8192 bytes" in failure(vm, "help", "x" * 9000, status=64)
    assert "more than 32 words" in failure(vm, *["help"] * 33, status=64)


# Bounds


def test_bad_requests_get_a_status_and_a_reason(vm: Process) -> None:
    assert exchange(vm, b"1\0getversion\0options\0\0\0") == "0\n1"
    assert exchange(vm, b"1\0jcmd\0help") == "1\nthe request was cut short\n"
    assert exchange(vm, b"1\0" + b"x" * 100000) == "1\nthe request is longer than 8192 bytes\n"
    assert exchange(vm, b"2\0").startswith("1\nthe request is not in version 1")
    assert exchange(vm, b"1\0\xff\0\0\0\0").startswith("1\nnestbox has no operation '\\xff'")


def test_a_request_may_come_in_pieces_between_others(vm: Process) -> None:
    with connect(vm) as slow:
        slow.sendall(request("VM.version")[:9])
        expected = ctl(vm, "VM.version")
        slow.sendall(request("VM.version")[9:])
        assert read_reply(slow) == f"0\n{expected}"


def test_vanishing_clients_do_no_harm(vm: Process) -> None:
    for data in [b"", b"1\0", request("GC.class_histogram")] * 12:
        with connect(vm) as client:
            client.sendall(data)
    assert "nestbox" in ctl(vm, "VM.version")


def test_silent_clients_are_dropped_to_make_room(vm: Process) -> None:
    with ExitStack() as stack:
        silent = [stack.enter_context(connect(vm)) for _ in range(16)]
        assert "nestbox" in ctl(vm, "VM.version")
        assert read_reply(silent[0]) == "1\nthe request did not come in time\n"


def test_silent_clients_do_not_hold_up_shutdown(tmp_path: Path) -> None:
    with running(tmp_path, IDLE) as vm, ExitStack() as stack:
        ctl(vm, "VM.version")
        silent = [stack.enter_context(connect(vm)) for _ in range(20)]
        finish(vm)
        assert {read_reply(client) for client in silent} == {"1\nthe VM is shutting down\n"}


def test_a_long_reply_is_whole_and_an_unread_one_holds_up_nothing(tmp_path: Path) -> None:
    classes = "".join(f"class C{i}{'x' * 55} {{ construct new() {{}} }}\n" for i in range(5000))
    objects = "".join(f"All.add(C{i}{'x' * 55}.new())\n" for i in range(5000))
    with running(tmp_path, f"var All = []\n{classes}{objects}{IDLE}") as vm:
        histogram = ctl(vm, "GC.class_histogram")
        assert len(histogram) > 400000 and histogram.splitlines()[-1].startswith("Total")
        with connect(vm) as deaf:
            deaf.sendall(request("GC.class_histogram"))
            assert deaf.recv(2) == b"0\n"
            assert "nestbox" in ctl(vm, "VM.version")
            finish(vm)


@pytest.mark.parametrize("ending", ["end", "signal"])
def test_shutdown_finishes_the_command_that_is_running(tmp_path: Path, ending: str) -> None:
    source = f"var big = (1..500000).map {{|i| [i] }}.toList\n{IDLE}"
    trace, dump = tmp_path / "trace.json", tmp_path / "heap.hprof"
    with running(tmp_path, source, f"--trace={trace}") as vm:
        ctl(vm, "VM.version")
        with connect(vm) as client:
            client.sendall(request(f"GC.heap_dump {dump}"))
            while "GC.heap_dump" not in trace.read_text():
                assert vm.is_running()
            if ending == "signal":
                vm.send_signal(signal.SIGTERM)
            else:
                vm.close_stdin()
            assert "Heap dump file created" in read_reply(client)
        assert vm.finish().returncode == (-signal.SIGTERM if ending == "signal" else 0)
        assert not socket_path(vm.pid).exists()
    assert re.search(r"500,00\d", run("heap", dump).stdout)

"""`nestbox --dap` as a process: its framing, bad requests, and every way in which a session ends.

What the requests show is for tests/interop/debug_adapter.mjs, which has Microsoft's client.
"""

import json
import os
import select
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from harness import (
    BUILD,
    NESTBOX,
    ROOT,
    TIMEOUT_S,
    environment,
    run,
    run_command,
    start,
    write_script,
)
from slow_shutdown import holding_up_shutdown, outlast_echo_window
from whole_files import read_lcov

Message = dict[str, Any]

LOOP = """
    import "io" for File, Stdout
    import "os" for Process
    import "timer" for Timer
    System.print(Process.pid)
    Stdout.flush()
    while (!File.exists("enough")) {
      Timer.sleep(1)
    }
    System.print("done")
    File.create("done") {}
"""


def frame(content: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%s" % (len(content), content)


class Adapter:
    def __init__(self, folder: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [NESTBOX, "--dap"], stdin=pipe, stdout=pipe, cwd=folder, env=environment(), bufsize=0
        )
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.events: list[Message] = []
        self.sent = self.received = 0

    def read(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            assert select.select([self.output], [], [], TIMEOUT_S)[0], "the adapter is silent"
            data += (more := self.output.read(count - len(data)))
            assert more, "the adapter has ended"
        return data

    def receive(self) -> Message:
        header = b""
        while not header.endswith(b"\r\n\r\n"):
            header += self.read(1)
        message = json.loads(self.read(int(header.removeprefix(b"Content-Length: "))).decode())
        self.received += 1
        assert message["seq"] == self.received
        if message["type"] == "event":
            self.events.append(message)
        return message

    def exchange(self, content: bytes) -> Message:
        self.input.write(frame(content))
        while (message := self.receive())["type"] != "response":
            pass
        return message

    def try_request(self, command: str, **arguments: object) -> Message:
        self.sent += 1
        request = {"seq": self.sent, "type": "request", "command": command, "arguments": arguments}
        response = self.exchange(json.dumps(request, default=str).encode())
        assert (response["request_seq"], response["command"]) == (self.sent, command)
        return response

    def request(self, command: str, **arguments: object) -> Message:
        response = self.try_request(command, **arguments)
        assert response["success"], response["message"]
        return response["body"]

    def event(self, name: str) -> Message:
        while not (found := [event for event in self.events if event["event"] == name]):
            self.receive()
        self.events.remove(found[0])
        return found[0]["body"]

    def stop_at(self, script: Path, line: int) -> None:
        self.request("setBreakpoints", source={"path": script}, breakpoints=[{"line": line}])
        self.request("configurationDone")
        assert self.event("stopped")["reason"] == "breakpoint"

    def scopes(self) -> dict[str, int]:
        top = self.request("stackTrace", threadId=1)["stackFrames"][0]["id"]
        scopes = self.request("scopes", frameId=top)["scopes"]
        return {scope["name"]: scope["variablesReference"] for scope in scopes}


@pytest.fixture
def adapter(tmp_path: Path) -> Iterator[Adapter]:
    adapter = Adapter(tmp_path)
    with adapter.process:
        try:
            adapter.request("initialize", adapterID="nestbox")
            yield adapter
        finally:
            (tmp_path / "enough").touch()
            adapter.process.kill()


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (b"Content-Length: 1048577\r\n\r\n", "a message is longer than 1.0 MB"),
        (b"Content-Length: " + b"9" * 30 + b"\r\n\r\n", "a message is longer than 1.0 MB"),
        (b"Content-Length: -1\r\n\r\n", "a message does not begin with a Content-Length header"),
        (b"{" * 2000, "a message does not begin with a Content-Length header"),
        (b"Content-Length: 10\r\n\r\n{}", "the last message is cut short"),
    ],
)
def test_broken_framing_ends_the_adapter(stream: bytes, cause: str) -> None:
    result = run("--dap", stdin=stream, status=65)
    assert result.stderr == f"nestbox: {cause}\n"
    assert cause in result.stdout


def test_a_bad_request_fails_and_the_session_goes_on(adapter: Adapter, tmp_path: Path) -> None:
    def failure(command: str, **arguments: object) -> str:
        return adapter.try_request(command, **arguments)["message"]

    for content in b"", b"\xff", b"[" * 5000:
        assert adapter.exchange(content)["message"].startswith("the message is not JSON: ")
    assert adapter.exchange(b"[]")["message"] == "the message is not a request"
    assert failure("threads").startswith("there is no program")
    assert failure("launch") == "launch needs 'program', the script's path"
    assert failure("launch", program="a\0b") == "'program' must be a string with no NUL"
    assert failure("launch", program="a", args=[1]) == "'args' must be an array of strings"
    assert failure("attach", pid=-1).startswith("'pid' must be a whole number")
    assert failure("setBreakpoints", breakpoints=[{"line": 1.5}]).startswith("'line' must be")
    assert "missing.wren: No such file" in failure("launch", program="missing.wren")
    assert "cannot enter the folder nowhere" in failure("launch", program="a", cwd="nowhere")
    assert "[./bad line 1] Error" in failure(
        "launch", program=write_script(tmp_path, "var", "bad.wren").name
    )

    script = write_script(tmp_path, LOOP)
    adapter.request("launch", program=script)
    assert failure("launch", program=script) == "a program is being debugged already"
    adapter.stop_at(script, 7)
    assert failure("stepBack") == "nestbox does not support the request 'stepBack'"
    assert "no exception filter 'some'" in failure("setExceptionBreakpoints", filters=["some"])
    assert failure("source", sourceReference=99) == "the program has no such source"
    for command in "scopes", "variables", "setVariable", "whyAlive":
        for handle in 0, 2**31 - 1:
            assert failure(command, frameId=handle, variablesReference=handle)
    adapter.request("setBreakpoints", source={"path": script})
    adapter.request("continue")
    assert failure("evaluate", expression="1") == "the program is running"


def test_output_is_whole_and_comes_before_the_end(adapter: Adapter, tmp_path: Path) -> None:
    source = r"""
        import "io" for Stdin
        import "os" for Process
        System.print("Content-Length: 2\r\n\r\n{}\xff")
        System.print(Stdin.readLine())
        System.write("€" * 100000)
        Process.exit(3)
    """
    adapter.request("launch", program=write_script(tmp_path, source))
    adapter.request("configurationDone")
    assert adapter.event("exited") == {"exitCode": 3}
    output = "".join(e["body"]["output"] for e in adapter.events if e["event"] == "output")
    assert output == "Content-Length: 2\r\n\r\n{}\ufffd\nnull\n" + "€" * 100000
    adapter.event("terminated")
    adapter.request("disconnect")
    assert adapter.process.wait(TIMEOUT_S) == 0


@pytest.mark.parametrize("way", ["disconnect", "terminate", "close", "kill", "SIGTERM"])
def test_a_launched_program_ends_in_order(adapter: Adapter, tmp_path: Path, way: str) -> None:
    script = write_script(tmp_path, LOOP)
    adapter.request("launch", program=script, runtimeArgs=["--coverage=c.info"])
    adapter.stop_at(script, 7)
    child = os.pidfd_open(int(adapter.event("output")["output"]))
    if way == "close":
        adapter.input.close()
    elif way == "kill":
        adapter.process.kill()
    else:
        adapter.request(way) if way.islower() else signal.pidfd_send_signal(child, signal.SIGTERM)
        assert adapter.event("exited") == {"exitCode": 128 + signal.SIGTERM}
        adapter.event("terminated")
    assert select.select([child], [], [], TIMEOUT_S)[0]
    os.close(child)
    lines = read_lcov(tmp_path / "c.info")[str(script)].lines
    assert (lines[6], lines[9]) == (1, 0)


def test_an_editor_that_leaves_after_terminate_costs_no_file(
    adapter: Adapter, tmp_path: Path
) -> None:
    script = write_script(tmp_path, LOOP)
    adapter.request("launch", program=script, runtimeArgs=["--coverage=c.info"])
    adapter.stop_at(script, 7)
    with holding_up_shutdown(tmp_path / "c.info"):
        adapter.request("terminate")
        outlast_echo_window()
        adapter.input.write(b"Content")  # So that it says when it has seen the end.
        adapter.input.close()
        while "cut short" not in adapter.event("output")["output"]:
            pass
    adapter.process.wait(TIMEOUT_S)
    assert read_lcov(tmp_path / "c.info")[str(script)].lines[6] == 1


def test_a_launched_program_can_be_left_running(adapter: Adapter, tmp_path: Path) -> None:
    script = write_script(tmp_path, LOOP)
    adapter.request("launch", program=script)
    adapter.stop_at(script, 7)
    adapter.request("disconnect", terminateDebuggee=False)
    (tmp_path / "enough").touch()
    assert adapter.process.wait(TIMEOUT_S) == 0
    assert (tmp_path / "done").exists()


@pytest.mark.parametrize("way", ["disconnect", "close", "kill"])
def test_an_attached_program_runs_on(adapter: Adapter, tmp_path: Path, way: str) -> None:
    script = write_script(tmp_path, LOOP)
    with start(script, cwd=tmp_path) as program:
        adapter.request("attach", pid=program.wait_for_line())
        adapter.stop_at(script, 7)
        if way == "disconnect":
            adapter.request(way)
        else:
            adapter.input.close() if way == "close" else adapter.process.kill()
        (tmp_path / "enough").touch()
        assert program.wait_for_line() == "done"
        assert program.finish().returncode == 0


def test_set_variable_reaches_each_kind_of_place(adapter: Adapter, tmp_path: Path) -> None:
    source = """
        var Global = 0
        class Box {
          construct new(local, list, map) {
            _field = __static = 0
            System.print([local, list, map, _field, __static, Global])
          }
        }
        Box.new(0, [0], {"key": 0})
    """
    script = write_script(tmp_path, source)
    adapter.request("launch", program=script, runtimeArgs=["--jit=always"])
    adapter.stop_at(script, 5)
    places = adapter.scopes()
    for each in adapter.request("variables", variablesReference=places["Locals"])["variables"]:
        places[each["name"]] = each["variablesReference"]

    def assign(place: str, name: str, value: str) -> Message:
        return adapter.try_request(
            "setVariable", variablesReference=places[place], name=name, value=value
        )

    names = {"Locals": "local", "list": "[0]", "map": '["key"]', "Fields": "_field"}
    for place, name in {**names, "Statics": "__static", "Module": "Global"}.items():
        assert assign(place, name, "local + 1")["success"]
    assert assign("Locals", "this", "1")["message"] == "'this' cannot be changed"
    assert assign("list", "[1]", "1")["message"] == "nothing is named '[1]'"
    assert assign("Locals", "local", "1.no")["message"] == "Num does not implement 'no'."
    adapter.request("continue")
    adapter.event("exited")
    output = "".join(e["body"]["output"] for e in adapter.events if e["event"] == "output")
    assert output == "[1, [2], {key: 2}, 2, 2, 2]\n"


@pytest.mark.parametrize("has_barrier", [True, False])
def test_set_variable_needs_its_barrier(
    adapter: Adapter, tmp_path: Path, has_barrier: bool
) -> None:
    if not has_barrier and BUILD.name not in ("asan", "debug", "tsan"):
        pytest.skip("has no switch")
    source = """
        import "debug" for Debug
        var NextCycle = Fn.new {
          var count = Debug.heapStats["collections"]
          while (Debug.heapStats["collections"] == count) {}
        }
        var Erased = []
        NextCycle.call()
        NextCycle.call()
    """
    path = "runtime/debugger/variables.c"
    line = (ROOT / path).read_text().splitlines().index("  HEAP_STORE(*slot, value);") + 1
    env = {} if has_barrier else {"NESTBOX_SKIP_BARRIER": f"{path}:{line}"}
    script = write_script(tmp_path, source)
    adapter.request(
        "launch", program=script, env=env, runtimeArgs=["--gc=concurrent", "--gc-stress"]
    )
    adapter.stop_at(script, 8)
    module = adapter.scopes()["Module"]
    adapter.request("setVariable", variablesReference=module, name="Erased", value="null")
    # A program that aborts may do so before it has answered.
    (adapter.request if has_barrier else adapter.try_request)("continue")
    assert adapter.event("exited")["exitCode"] == (0 if has_barrier else 128 + signal.SIGABRT)


def test_the_library_needs_no_json_parser() -> None:
    for library in "libnestbox.so", "libnestbox.a":
        assert " json_" not in run_command(["nm", "--undefined-only", BUILD / library]).stdout

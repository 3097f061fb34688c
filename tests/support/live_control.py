"""What the tests of live control share: scripts to attach to, and a bare client."""

import contextlib
import os
import socket
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import TIMEOUT_S, Environment, Process, start, write_script

NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")

# Each script says "ready", and runs until its standard input ends.
IDLE = """
    import "io" for Stdin, Stdout
    class Kept {
      construct new() {}
    }
    var kept = (1..1234).map { Kept.new() }.toList
    System.print("ready")
    Stdout.flush()
    Fiber.new { Stdin.readLine() }.try()
    System.print("done %(kept.count)")
"""

BUSY = """
    import "io" for Stdin, Stdout
    import "thread" for Thread
    class Kept {
      construct new() {}
    }
    class Work {
      static spin() {
        var sum = 0
        for (i in 1..1e15) sum = sum + i
      }
      static churn() {
        while (true) {
          Thread.start { (1..2000).map {|i| [i, "%(i)"] }.toList }.join()
          Thread.sleep(1)
        }
      }
    }
    var kept = (1..1234).map { Kept.new() }.toList
    Thread.daemon("spinner") { Work.spin() }
    Thread.daemon("churner") { Work.churn() }
    Thread.sleep(1)
    System.print("ready")
    Stdout.flush()
    Fiber.new { Stdin.readLine() }.try()
    System.print("done %(kept.count)")
"""


def socket_path(pid: int) -> Path:
    return Path(f"/tmp/.java_pid{pid}")


def has_socket(vm: Process) -> bool:
    """One that is older than the VM was left by a killed process with the same id."""
    coarseness_s = 0.1  # Of files' times.
    try:
        return socket_path(vm.pid).stat().st_ctime > vm.start_time - coarseness_s
    except FileNotFoundError:
        return False


@contextlib.contextmanager
def running(
    folder: Path, source: str, *options: str, env: Environment | None = None
) -> Iterator[Process]:
    """Starts a VM in `folder`, and waits until it is ready."""
    with start(*options, write_script(folder, source), cwd=folder, env=env) as vm:
        try:
            vm.wait_for_line("ready")
            yield vm
        finally:
            if vm.is_running():  # It is about to be killed, which leaves the socket behind.
                socket_path(vm.pid).unlink(missing_ok=True)


def finish(vm: Process) -> str:
    """Lets the script end, checks that it came to no harm, and returns its standard error."""
    result = vm.finish()
    assert (result.returncode, result.stdout) == (0, "ready\ndone 1234\n"), result.stderr
    assert not has_socket(vm)
    return result.stderr


def connect(vm: Process) -> socket.socket:
    """The VM must have opened its socket already."""
    client = socket.socket(socket.AF_UNIX)
    try:
        client.connect(str(socket_path(vm.pid)))
    except OSError:
        client.close()
        raise
    client.settimeout(TIMEOUT_S)
    return client


def request(line: str) -> bytes:
    return f"1\0jcmd\0{line}\0\0\0".encode()


def read_reply(client: socket.socket) -> str:
    reply = b""
    # The VM resets a connection whose request it has not read to the end, after the reply.
    with contextlib.suppress(ConnectionResetError):
        while chunk := client.recv(65536):
            reply += chunk
    return reply.decode()


def exchange(vm: Process, data: bytes) -> str:
    with connect(vm) as client:
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)
        return read_reply(client)

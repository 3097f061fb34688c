"""`nestbox ctl` from outside the namespaces of a VM, which each test makes for itself."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from harness import NESTBOX, Process, run, write_script
from live_control import IDLE, NOBODY, needs_root
from whole_files import read_heap_dump

OWN_USERS = ["--user", "--map-root-user"]
OWN_TMP = "mount -t tmpfs none /tmp"


@contextlib.contextmanager
def contained(folder: Path, setup: str, *options: str, user: int | None = None) -> Iterator[int]:
    """Runs a VM as process 1 of its own mounts, in /tmp, and gives the id that we see."""
    # Both are opened first, since another user or the new /tmp may not reach them.
    script = write_script(folder, IDLE)
    opener = ["sh", "-c", 'exec 8<"$1" 9<"$2" && shift 2 && exec "$@"', "sh", script, NESTBOX]
    switch = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"] if user else []
    users = OWN_USERS if user or os.geteuid() != 0 else []
    unshare = ["unshare", *users, "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    inside = f'{setup} && cd /tmp && cat <&8 >main.wren && exec /dev/fd/9 "$@" main.wren'
    with Process([*opener, *switch, *unshare, "sh", "-c", inside, "sh", *options]) as outer:
        outer.wait_for_line("ready")
        yield int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
        result = outer.finish()
        assert (result.returncode, result.stdout, result.stderr) == (0, "ready\ndone 1234\n", "")


def test_ctl_reaches_a_vm_with_its_own_ids_and_files(tmp_path: Path) -> None:
    with contained(tmp_path, OWN_TMP) as pid:
        assert "nestbox version" in run("ctl", pid, "VM.version").stdout
        assert sorted(os.listdir(f"/proc/{pid}/root/tmp")) == [".java_pid1", "main.wren"]

        result = run("ctl", pid, "GC.heap_dump", "heap.hprof", cwd=tmp_path)
        dump = Path(f"/proc/{pid}/cwd/heap.hprof")
        assert str(dump) in result.stderr
        assert read_heap_dump(dump)["totals"]["objects"] > 1234


def test_a_shared_folder_gets_the_file(tmp_path: Path) -> None:
    keep = f"cd {tmp_path} && {OWN_TMP} && mkdir -p {tmp_path} && mount -c --bind . {tmp_path}"
    with contained(tmp_path, keep) as pid:
        assert run("ctl", pid, "GC.class_histogram", "classes.txt", cwd=tmp_path).stderr == ""
    assert "Kept" in (tmp_path / "classes.txt").read_text()


def test_a_vm_that_refuses_commands_is_not_signalled(tmp_path: Path) -> None:
    with contained(tmp_path, OWN_TMP, "--no-attach") as pid:
        assert "--no-attach" in run("ctl", pid, "help", status=66).stderr


@needs_root
def test_root_reaches_a_container_whose_root_is_someone_else(tmp_path: Path) -> None:
    with contained(tmp_path, OWN_TMP, user=NOBODY) as pid:
        assert "nestbox version" in run("ctl", pid, "VM.version").stdout

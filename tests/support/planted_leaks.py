"""Runs the five leaks of tests/product/leaks/leaks.wren, from the command line or in a host."""

import shutil
from pathlib import Path

from harness import BUILD, ROOT, Result, run, run_command, write_script

SCRIPT = ROOT / "tests/product/leaks/leaks.wren"
FRAMES = 20000
# What the path to each leak must name.
HOLDERS = {
    "closure": "_undo",
    "listeners": "_listeners",
    "fibers": "_parked",
    "map": "_byFrame",
    "local": "ThroughLocal.main(_)",
}


def line_of(comment: str) -> int:
    lines = SCRIPT.read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


def run_in_host(
    folder: Path, script: Path, kind: str, frames: int, *flags: str, status: int = 0
) -> Result:
    command = [BUILD / "tests/leaky_host", script, kind, str(frames)]
    return run_command(command, cwd=folder, env={"NESTBOX_OPTIONS": " ".join(flags)}, status=status)


def run_leak(folder: Path, kind: str, *flags: str, in_host: bool = False) -> Result:
    if in_host:
        return run_in_host(folder, SCRIPT, kind, FRAMES, *flags)
    shutil.copy(SCRIPT, folder)
    script = write_script(folder, f'import "./leaks" for Game\nGame.run("{kind}")')
    return run(*flags, script, cwd=folder)

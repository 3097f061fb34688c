"""The tour's worked changes apply, build without a warning, and do what their page says."""

import shutil
from pathlib import Path

from doc_pages import CHANGES_PAGE, check_sessions
from harness import ROOT, run_command

SOURCES = ["base", "gc", "vm", "jit", "hprof", "profiler", "runtime", "include", "mk"]
# The copy is built in its own way, whatever the make that runs this test was told.
OWN_SETTINGS = {"MAKEFLAGS": "", "BUILD": "build", "VARIANT": "debug"}


def test_the_worked_changes(tmp_path: Path) -> None:
    clone = tmp_path / "clone"
    for name in SOURCES:
        shutil.copytree(ROOT / name, clone / name)
    shutil.copy(ROOT / "Makefile", clone)
    run_command(["git", "init", "--quiet"], cwd=clone)
    run_command(["git", "apply", *sorted(ROOT.glob("examples/tour/*.patch"))], cwd=clone)
    make = ["make", "-j2", "WERROR=-Werror", "CFLAGS=-g0", "build/nestbox"]
    run_command(make, cwd=clone, env=OWN_SETTINGS, timeout=900)
    check_sessions(CHANGES_PAGE, clone / "build", tmp_path / "scratch")

"""Reading the manual's pages, and running the terminal sessions that they quote.

A ```console block is `$ command` lines, each followed by what it prints on both streams. Runs of
spaces count as one, and what cannot be quoted exactly is marked:

    ...       alone on a line, any lines; within a line, any text
    ~1.5 ms   a figure that varies: any number, with any unit of the same kind
    ??        any byte in hexadecimal
"""

import platform
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import CHOSEN_JIT, IS_CONCURRENT, ROOT, environment, run_command

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
TOUR = ROOT / "docs/tour"
# Its sessions need a VM that is built with the patches.
CHANGES_PAGE = TOUR / "12-five-changes.md"

# A session with any other program, such as make or apt-get, is not for a test to repeat.
REPEATABLE_PROGRAMS = {
    "nestbox",
    "build/nestbox",
    "./build/nestbox",
    "cat",
    "grep",
    "ls",
    "mkdir",
    "sed",
}

FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
TIME_UNIT = "(?:ns|us|ms|s)"
SIZE_UNIT = "(?:B|KB|MB|GB)"
NUMBER = r"\d(?:[\d,.]*\d)?"
# What a page writes, and the output that it stands for. The first that fits applies.
MARKERS = [
    (r"\.\.\.", ".*"),
    (r"\?\?", "[0-9a-f]{2}"),
    (r"~0x[0-9a-f]+", "0x[0-9a-f]+"),
    (rf"~{NUMBER} {TIME_UNIT}\b", f"{NUMBER} {TIME_UNIT}"),
    (rf"~{NUMBER} {SIZE_UNIT}\b", f"{NUMBER} {SIZE_UNIT}"),
    (rf"~{NUMBER}", NUMBER),
]
ANY_MARKER = re.compile("|".join(f"({written})" for written, _ in MARKERS))


@dataclass(frozen=True)
class Command:
    line: str
    output: str


def page_id(page: Path) -> str:
    return str(page.relative_to(ROOT))


def blocks(page: Path, language: str) -> list[str]:
    return [body for tag, body in FENCE.findall(page.read_text()) if tag == language]


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def sessions(page: Path) -> list[list[Command]]:
    command = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
    return [[Command(*found) for found in command.findall(b)] for b in blocks(page, "console")]


def is_repeatable(session: list[Command]) -> bool:
    return bool(session) and all(c.line.split()[0] in REPEATABLE_PROGRAMS for c in session)


def squeezed_lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines()]


def line_pattern(line: str) -> str:
    if line == "...":
        return r"(?:.*\n)*?"
    pattern, position = "", 0
    for marker in ANY_MARKER.finditer(line):
        assert marker.lastindex
        pattern += re.escape(line[position : marker.start()]) + MARKERS[marker.lastindex - 1][1]
        position = marker.end()
    return pattern + re.escape(line[position:]) + "\n"


def matches(quoted: str, printed: str) -> bool:
    if platform.machine() != "x86_64":  # Whose machine code the pages quote.
        quoted = re.sub(r"(?m)^ +(version )?\+[\w.]+ .*", "...", quoted)
    pattern = "".join(line_pattern(line) for line in squeezed_lines(quoted))
    return bool(re.fullmatch(pattern, "".join(f"{line}\n" for line in squeezed_lines(printed))))


def check_sessions(page: Path, build: Path, folder: Path) -> None:
    """Run a page's sessions in order, in `folder`, which is made to look like a built clone."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "build").mkdir()
    (folder / "build/nestbox").symlink_to(build / "nestbox")
    env = {"PATH": f"{folder / 'build'}:{environment()['PATH']}", "LC_ALL": "C"}
    env["NESTBOX_OPTIONS"] = "--gc=boehm" if IS_CONCURRENT else ""  # A page names any other.
    env["NESTBOX_OPTIONS"] += " --jit=on" if CHOSEN_JIT else ""
    for session in filter(is_repeatable, sessions(page)):
        for command in session:
            shell = ["bash", "-c", 'exec bash -c "$0" 2>&1', command.line]
            printed = run_command(shell, cwd=folder, env=env, status=None).stdout
            if not matches(command.output, printed):
                raise AssertionError(
                    f"{page_id(page)}: $ {command.line}\n"
                    f"--- quoted:\n{command.output}--- printed:\n{printed}"
                )

"""Every barrier is needed, and the verifier finds it missing.

Only a build with assertions can switch one off. `make test` runs this in such a build too.
"""

import re
import signal

import pytest
from harness import BUILD, ROOT, run

COMMAND = [
    "--gc=concurrent",
    "--gc-stress",
    "--jit=on",
    f"--native={BUILD / 'tests/libnative.so'}",
    ROOT / "tests/product/barriers/erase.wren",
]
WRITE_BARRIER = re.compile(r"\b(HEAP_STORE|gc_before_overwriting|gc_needs_barrier)\(")
READ_BARRIER = re.compile(r"(?<!#define )gc_is_in_cycle\(")

needs_assertions = pytest.mark.skipif(BUILD.name not in ("asan", "debug"), reason="has no switch")


def sites() -> list[str]:
    """All but two that no script can reach alone: a race's, and the debugger's (test_dap.py)."""
    files = [
        (path, WRITE_BARRIER) for top in ("vm", "runtime") for path in (ROOT / top).rglob("*.[ch]")
    ]
    found = []
    readers = [(ROOT / name, READ_BARRIER) for name in ("gc/barrier.h", "vm/world.h")]
    for path, pattern in sorted([*files, *readers], key=lambda pair: pair[0]):
        lines = [] if path.parent.name == "debugger" else path.read_text().splitlines()
        for number, line in enumerate(lines, 1):
            if pattern.search(line) and "Only a race" not in lines[number - 2]:
                found.append(f"{path.relative_to(ROOT)}:{number}")
    return found


def test_with_every_barrier_the_verifier_finds_nothing() -> None:
    assert len(sites()) > 25
    assert run(*COMMAND).stdout == "all erased\n"


@needs_assertions
@pytest.mark.parametrize("site", sites())
def test_without_one_it_aborts(site: str) -> None:
    result = run(*COMMAND, env={"NESTBOX_SKIP_BARRIER": site}, status=-signal.SIGABRT)
    assert re.search("without the write barrier|reachable object was not marked", result.stderr)


@needs_assertions
def test_the_tours_exercise() -> None:
    lines = (ROOT / "vm/interpreter.c").read_text().splitlines()
    env = {"NESTBOX_SKIP_BARRIER": f"vm/interpreter.c:{lines.index('  HANDLER (SET_FIELD) {') + 2}"}
    script = ROOT / "examples/tour/hiding.wren"
    result = run("--gc=concurrent", "--gc-stress", script, env=env, status=-signal.SIGABRT)
    assert "a reference was erased without the write barrier" in result.stderr
    assert run("--gc=concurrent", script, env=env).stdout == "[treasure]\n"

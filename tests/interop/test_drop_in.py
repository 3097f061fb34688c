"""One object file, compiled against libwren's own header, and linked against each library."""

from pathlib import Path

import pytest
from harness import BUILD, run_command

HOST_CLASS = """
class Host {
  foreign static describe(value)
  foreign static tabulate(list)
  foreign static fail(error)
}
foreign class Resource {
  construct new() {}
}
"""

SOURCES = {
    "types": 'for (v in [true, 1, Resource.new(), [], {}, null, "s", 1..2]) Host.describe(v)',
    "collections": 'var map = Host.tabulate(["a", "b"])\nSystem.print([map["a"], map["b"]])',
    "abort": 'System.print(Fiber.new { Host.fail([1]) }.try())\nHost.fail(null)\nHost.fail("no")',
    "bad key": "Host.tabulate([[]])",
    "compile error": "1 +",
    "imports": 'import "alias" for Answer\nimport "library"\nimport "random"\nSystem.print(Answer)',
    "unresolved": 'import "nowhere"',
    "not loaded": 'import "io"',
    "unbound": "class Other {\n foreign method()\n}",
    "call": "class Main {\n static run(text) { System.print(text) }\n}",
    "call fails": "class Main {\n static run(text) { deeper() }\n static deeper() { 1.x }\n}",
    "call suspends": "class Main {\n static run(text) { Fiber.suspend() }\n}",
    "finalizer": 'Resource.new()\nSystem.gc()\nSystem.print("after")',
}

BUSY = """
class Main {
  static run(text) { spin() }
  static spin() {
    for (i in 0...1e8) {}
  }
}
"""


@pytest.mark.parametrize("name", SOURCES)
def test_the_host_sees_no_difference(name: str) -> None:
    ours, theirs = (
        run_command([BUILD / "tests" / host, "free", HOST_CLASS + SOURCES[name]]).stdout
        for host in ("host_relinked", "host_on_libwren")
    )
    assert "interpret: " in theirs
    assert ours == theirs


@pytest.mark.parametrize("ending", ["free", "exit"])
def test_the_environment_profiles_it(ending: str, tmp_path: Path) -> None:
    options = {"NESTBOX_OPTIONS": "--profile=p.folded"}
    run_command([BUILD / "tests/host_relinked", ending, BUSY], env=options, cwd=tmp_path)
    assert "Main.run(_);Main.spin()" in (tmp_path / "p.folded").read_text()

"""--max-heap: the error is catchable, and what a script drops is there to be used again."""

import json
from pathlib import Path

import pytest
from harness import BUILD, IS_CONCURRENT, run, write_script

LIMIT = "--max-heap=16M"
LINK = "class Link {\n  construct new(next) { _next = next }\n}\n"

# For each shape: an empty one, a step that makes it larger, and a number of steps that must fit.
SHAPES = {
    "numbers": ("[]", "data.add(n)", 250_000),
    "lists": ("[]", "data.add([n])", 100_000),
    "map": ("{}", 'data["key %(n)"] = n', 60_000),
    "one string": ('"x"', "data = data + data", 20),
    "strings": ("[]", 'data.add("x" * 1000 + "%(n)")', 6_000),
    "chain": ("null", "data = Link.new(data)", 900_000),
    "closures": ("null", "var inner = data\ndata = Fn.new { inner }", 400_000),
    "fibers": ("[]", "data.add(Fiber.new { Fiber.yield() })\ndata[-1].call()", 40_000),
}
ROUNDS = 4


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("holder", ["variable", "caller's local", "failed fiber's local"])
def test_drops_data_and_goes_on_again_and_again(tmp_path: Path, shape: str, holder: str) -> None:
    empty, step, least = SHAPES[shape]
    source = f"""{LINK}
    {"var data" if holder == "variable" else ""}
    var failed = []
    for (round in 1..{ROUNDS}) {{
      var n = 0
      {"var data" if holder == "caller's local" else ""}
      failed.add(Fiber.new {{
        {"var" if holder == "failed fiber's local" else ""} data = {empty}
        while (true) {{
          {step}
          n = n + 1
        }}
      }})
      failed[-1].try()
      {"data = null" if holder != "failed fiber's local" else ""}
      System.print("%(n) %(failed[-1].error)")
    }}
    """
    rounds = [line.split(" ", 1) for line in run(LIMIT, "-e", source).stdout.splitlines()]
    assert [error for _, error in rounds] == ["Out of memory."] * ROUNDS
    assert min(int(steps) for steps, _ in rounds) >= least


# Each needs over half the heap at a time, so it fails if a dead register keeps the last lot.
# `Scale` is the limit, in units of 16 MB.
BIG = "List.filled(1.3e6 * Scale, 0)"
DROPPED = {
    "a local out of scope": f"for (i in 1..5) {{\nvar big = {BIG}\n}}",
    "a temporary": 'for (i in 1..5) ("x" * (1e7 * Scale)).count',
    "a variable set to null": f"var big\nfor (i in 1..5) {{\nbig = null\nbig = {BIG}\n}}",
    "a frame that returned": f"Fn.new {{|a, b, c|\nvar big = {BIG}\n}}.call(1, 2, 3)\n{BIG}",
    "a list in pieces": """
        for (i in 1..5) {
          var all = []
          for (j in 1..12 * Scale) all.add("x" * 1e6)
        }""",
    "the interpreter's C frames": """
        var map = {}
        for (i in 1..12 * Scale) map[i] = "x" * 1e6
        map = null
        System.gc()
        var text = "y" * (1e7 * Scale)""",
    "a parked fiber's dead local": f"""
        var fiber = Fiber.new {{
          for (i in 1..1) {{
            var big = {BIG}
          }}
          Fiber.yield()
        }}
        fiber.call()
        System.gc()
        {BIG}""",
}
# Nothing overwrites the gaps that ASan puts in the interpreter's C frame. One holds the end of an
# early block of cells, where Boehm then begins the first large object, and so keeps it.
COLLECTOR = ["--gc=concurrent"] if BUILD.name == "asan" else []


# The larger heap is in several pieces, and has a thread of its own to give memory back.
@pytest.mark.parametrize("scale", [1, 8])
@pytest.mark.parametrize("place", DROPPED)
def test_what_was_dropped_is_not_kept(place: str, scale: int) -> None:
    source = f'var Scale = {scale}\n{DROPPED[place]}\nSystem.print("fits")'
    assert run(*COLLECTOR, f"--max-heap={16 * scale}M", "-e", source).stdout == "fits\n"


@pytest.mark.parametrize(
    "request_",
    ["List.filled(1e15, 0)", "List.filled(1 / 0, 0)", '"x" * 1e15', '"xy" * 1e300', "[1] * 1e15"],
)
def test_an_absurd_request_fails_without_a_collection(request_: str) -> None:
    source = f"""
    import "debug" for Debug
    System.print(Fiber.new {{ {request_} }}.try())
    System.print(Debug.heapStats["collections"])
    System.print(Debug.heapStats["heapBytes"] < 1e7)
    """
    assert run("-e", source).stdout == "Out of memory.\n0\ntrue\n"


def test_uncaught_it_is_reported_with_its_trace(tmp_path: Path) -> None:
    write_script(tmp_path, LINK + "var chain\nwhile (true) chain = Link.new(chain)")
    result = run(LIMIT, "main.wren", cwd=tmp_path, status=70)
    # The concurrent collector raises it at the next instruction, which is the constructor's first.
    inner = "[./main line 2] in init new(_)\n" if IS_CONCURRENT else ""
    assert result.stderr == f"Out of memory.\n{inner}[./main line 5] in (script)\n"


def test_threads_run_out_and_go_on_together() -> None:
    source = f"""{LINK}
    import "thread" for Thread
    var caught = List.filled(3, 0)
    var go = false
    var workers = (0..2).map {{|id|
      var fibers = (1..{ROUNDS}).map {{
        return Fiber.new {{
          var chain
          while (true) chain = Link.new(chain)
        }}
      }}.toList
      return Thread.start {{
        while (!go) {{}}
        for (fiber in fibers) {{
          if (fiber.try() == "Out of memory.") caught[id] = caught[id] + 1
        }}
      }}
    }}.toList
    while (workers.any {{|worker| worker.state == "new" }}) {{}}  // A birth needs memory too.
    go = true
    for (worker in workers) worker.join()
    System.print(caught)
    """
    assert run(LIMIT, "-e", source).stdout == f"[{ROUNDS}, {ROUNDS}, {ROUNDS}]\n"


@pytest.mark.parametrize("way", [[], ["--heap-dump-snapshot"]], ids=["plain", "fork"])
def test_the_first_time_is_dumped_with_its_stack(tmp_path: Path, way: list[str]) -> None:
    source = """
    class Greedy {
      static fill(chain) {
        while (true) chain = Link.new(chain)
      }
    }
    for (i in 1..2) System.print(Fiber.new { Greedy.fill(null) }.try())
    """
    path = write_script(tmp_path, LINK + source)
    result = run(*way, LIMIT, "--heap-dump-on-oom=full.hprof", path, cwd=tmp_path)
    assert result.stdout == "Out of memory.\n" * 2
    assert result.stderr.count("nestbox heap full.hprof") == 1
    [suspect] = json.loads(run("heap", tmp_path / "full.hprof", "--json").stdout)["suspects"]
    holder = "Link.new(_) (main.wren:2)" if IS_CONCURRENT else "Greedy.fill(_) (main.wren:7)"
    assert suspect["path"]["text"].startswith(f"local in {holder}")
    assert suspect["retained"] > 14 << 20


def test_no_dump_if_memory_lasts(tmp_path: Path) -> None:
    source = 'Fiber.new { Fiber.abort("Out of memory.") }.try()'
    assert run("--heap-dump-on-oom=full.hprof", "-e", source, cwd=tmp_path).stderr == ""
    assert not list(tmp_path.iterdir())

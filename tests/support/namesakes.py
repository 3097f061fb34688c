"""A program in which names collide in every way, for the tests of each output that shows names."""

from pathlib import Path

from harness import write_script

# Each function calls `Probe.call()`, which a test supplies.
UTIL = """
    import "../probe" for Probe
    class Reader {
      static scan() { Probe.call() }
      static %s() { Probe.call() }
    }
    var Task = Fn.new { Probe.call() }
"""
MAIN = """
    import "meta" for Meta
    import "./probe" for Probe
    import "./a/util" for Reader as A, Task as TaskA
    import "./b/util" for Reader as B, Task as TaskB
    class Shape {
      construct new() {}
      static draw() { Probe.call() }
      draw() { Probe.call() }
      size { Probe.call() }
      size() { Probe.call() }
    }
    {
      class Shape {
        static size() { Probe.call() }
      }
      Shape.size()
    }
    [A.scan(), B.scan(), A.first(), B.second(), TaskA.call(), TaskB.call()]
    [Shape.draw(), Shape.new().draw(), Shape.new().size, Shape.new().size()]
    [1].map {|n| Probe.call() }.map {|n| Probe.call() }.toList
    Meta.eval("Probe.call()")
"""
NAMES = {
    "a/util.Reader.scan()",
    "b/util.Reader.scan()",
    "Reader.first()",
    "Reader.second()",
    "a/util.(script).{6}",
    "b/util.(script).{6}",
    "Shape.static.draw()",
    "Shape.draw()",
    "Shape.size",
    "Shape.size()",
    "Shape#2.size()",
    "main.(script).{20}",
    "main.(script).{20#2}",
    "main.(script)@eval-041ccc40",
}
# Allocation is sampled by bytes, so no load on the machine can hide a caller of this.
ALLOCATE = "var Probe = Fn.new { List.filled(1e6, 0) }"


def write_namesakes(folder: Path, probe: str = ALLOCATE) -> Path:
    write_script(folder, probe, "probe.wren")
    write_script(folder, UTIL % "first", "a/util.wren")
    write_script(folder, UTIL % "second", "b/util.wren")
    return write_script(folder, MAIN)

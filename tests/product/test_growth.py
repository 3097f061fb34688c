"""Memory follows what a program has now, not what it once had or what else it mentions.

Times are in the benchmarks' scaling section.
"""

from harness import run

USED_MEGABYTES = """
import "debug" for Debug
System.gc()
System.print(Debug.heapStats["usedBytes"] / 1e6)
"""


def test_a_method_table_is_as_large_as_its_own_class() -> None:
    source = """
    import "meta" for Meta
    for (n in 1..1000) {
      var methods = (1..8).map {|m| "m%(n)_%(m)() { 1 }" }.join("\\n")
      Meta.eval("class C%(n) {\\nstatic s%(n)() {}\\n%(methods)\\n}")
    }"""
    assert float(run("-e", source + USED_MEGABYTES).stdout) < 20  # Indexed by symbol: 150.


def test_an_emptied_map_gives_its_store_back() -> None:
    source = """
    var map = {"stays": 1}
    for (n in 1..5e5) map[n] = n
    for (n in 1..5e5) map.remove(n)"""
    assert float(run("-e", source + USED_MEGABYTES).stdout) < 2  # Its full store has 12.


def test_an_emptied_list_gives_its_store_back() -> None:
    source = """
    var list = (1..1e6).toList
    while (list.count > 3) list.removeAt(-1)
    System.print(list)"""
    left, used = run("-e", source + USED_MEGABYTES).stdout.splitlines()
    assert left == "[1, 2, 3]" and float(used) < 2  # Its full store has 8.


def test_a_map_can_be_emptied_on_a_full_heap() -> None:
    source = """
    var map = {}
    for (n in 1..1e5) map[n] = n
    var chain
    Fiber.new {
      while (true) chain = [chain]
    }.try()
    for (n in 2..1e5) map.remove(n)
    chain = null
    System.print(map)"""
    assert run("--max-heap=16M", "-e", source).stdout == "{1: 1}\n"

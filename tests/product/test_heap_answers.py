"""`nestbox heap` names every holder, blames what grew, and reads what there is of a cut dump."""

import gzip
import json
import re
from pathlib import Path
from typing import Any

import pytest
from harness import ROOT, run, write_script
from whole_files import read_heap_dump

PRELUDE = """import "debug" for Debug
class Visit {
  construct new(n) { _page = "page %(n)" * 10 }
  owner=(owner) { _owner = owner }
}
class Box {
  construct new(a, b) {
    _a = a
    _b = b
  }
}
var Dump = Fn.new {|name| Debug.dumpHeap(name + ".hprof") }
var a = []
var b = {}
"""


def dump(folder: Path, source: str) -> Path:
    run(write_script(folder, PRELUDE + source + '\nDump.call("late")'), cwd=folder)
    return folder / "late.hprof"


def diff(folder: Path) -> dict[str, Any]:
    return read_heap_dump(folder / "late.hprof", "--diff", str(folder / "early.hprof"))["diff"]


def ways(holders: dict[str, Any]) -> list[tuple[int, str]]:
    rows = holders["holders"] + holders["sharers"]
    return sorted((row["count"], row["example"]["text"]) for row in rows)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a.add(b[n] = visit)", ["main.a -> [0]", "main.b -> [1]"]),
        (
            "a.add(Fn.new { visit })\nb[n] = visit",
            ["main.a -> [0] -> captured visit", "main.b -> [1]"],
        ),
        (
            "if (n == 1) b = {0: [], 1: []}\nfor (k in 0..1) b[k].add(visit)",
            ["main.b -> [0] -> [0]", "main.b -> [1] -> [0]"],
        ),
    ],
)
def test_every_holder_of_shared_objects_is_named(
    tmp_path: Path, source: str, expected: list[str]
) -> None:
    path = dump(tmp_path, f"for (n in 1..2000) {{\nvar visit = Visit.new(n)\n{source}\n}}")
    report = read_heap_dump(path, "--path", "Visit")
    rows = [(2000, f"{text} -> Visit") for text in expected]
    assert ways(report["paths"]) == rows
    assert rows in [ways(s["shared_pile"]) for s in report["suspects"] if "shared_pile" in s]
    assert all(text in run("heap", path).stdout for text in expected)


def test_who_shares_an_owner_or_a_wrapper_holds_what_is_in_it(tmp_path: Path) -> None:
    source = (
        "var c = []\nfor (n in 1..50) {\nc.add(Visit.new(n))\na.add(b[n] = Box.new(c[-1], 0))\n}"
    )
    path = dump(tmp_path, source)
    assert (50, "main.b -> [1] -> Box") in ways(read_heap_dump(path, "--path", "Visit")["paths"])
    assert (50, "main.b -> [1] -> Box") in ways(read_heap_dump(path, "--path", "String")["paths"])


def test_a_pointer_back_or_to_a_neighbour_is_no_holder(tmp_path: Path) -> None:
    source = "for (n in 1..50) {\na.add(Visit.new(n))\na[-1].owner = Box.new(a[-1], a[0])\n}"
    report = read_heap_dump(dump(tmp_path, source), "--path", "Visit")
    assert ways(report["paths"]) == [(50, "main.a -> [0] -> Visit")]


def test_a_suspect_with_two_names_has_both(tmp_path: Path) -> None:
    path = dump(tmp_path, "b = a\nfor (n in 1..500) a.add(Visit.new(n))")
    [suspect] = read_heap_dump(path)["suspects"]
    assert ways(suspect["shared"]) == [(1, "main.a -> List"), (1, "main.b -> List")]


def test_a_local_is_not_its_own_second_holder(tmp_path: Path) -> None:
    source = """Fn.new {
      var visit = Visit.new(1)
      a = Fiber.new {|kept|
        Fiber.yield()
        System.print(kept)
      }
      Dump.call("alone")
      a.call(visit)
      Fiber.new { Dump.call("shared") }.call()
    }.call()"""
    dump(tmp_path, source)
    alone, shared = (
        [text for _, text in ways(read_heap_dump(tmp_path / name, "--path", "Visit")["paths"])]
        for name in ("alone.hprof", "shared.hprof")
    )
    assert [text.split()[0] for text in alone] == ["local"]
    assert [text.split()[0] for text in shared] == ["local", "main.a"]


@pytest.mark.parametrize("links", ["[1, 2, 3]", "[3, 2, 1]", "[2, 1, 3]"])
def test_the_shared_links_of_a_chain_count_once(tmp_path: Path, links: str) -> None:
    source = """class Link {
      construct new(next) { _next = next }
      [steps] { steps == 0 ? this : _next[steps - 1] }
    }
    var chain = (1..100).reduce(null) {|next, n| Link.new(next) }
    var other = (1..500).reduce(null) {|next, n| Link.new(next) }
    a = [[[[%s.map {|steps| chain[steps] }.toList]]]]"""
    paths = read_heap_dump(dump(tmp_path, source % links), "--path", "Link")["paths"]
    assert [row["count"] for row in paths["sharers"]] == [99]


def test_a_shared_wrapper_counts_all_that_it_refers_to(tmp_path: Path) -> None:
    source = """a = (0...100).map {|n| Visit.new(n) }.toList
    var pairs = (0...50).map {|n| Box.new(a[2 * n], a[2 * n + 1]) }.toList
    var again = [pairs.toList]"""
    paths = read_heap_dump(dump(tmp_path, source), "--path", "Visit")["paths"]
    assert (100, "main.again -> [0] (x2) -> Box") in ways(paths)


def examples(holders: dict[str, Any]) -> list[str]:
    """Each row's path, less the line."""
    paths = [row["example"]["text"] for row in holders["holders"]]
    return [re.sub(r" \(main.wren:\d+\)", "", path) for path in paths]


def test_a_row_of_locals_shows_the_one_that_holds_most(tmp_path: Path) -> None:
    source = """class Game {
      static run() {
        var leak = (1..700).map {|n| Visit.new(n) }.toList
        update("early")
        for (n in 1..200) leak.add(Visit.new(n))
        draw("later")
      }
      static update(name) {
        var few = [Visit.new(0)]
        Dump.call(name)
      }
      static draw(name) {
        var few = [Visit.new(0)]
        Dump.call(name)
      }
    }
    Game.run()"""
    dump(tmp_path, source)
    options = "--path", "Visit", "--diff", str(tmp_path / "early.hprof")
    report = read_heap_dump(tmp_path / "later.hprof", *options)
    local = 'local in Game.run() on thread "main"'
    [grower] = report["diff"]["growers"]
    assert examples(report["paths"]) == [f"{local} (at least 900 of 901) -> [0] -> Visit"]
    assert examples(grower) == [f"{local} -> [0] -> Visit"]
    assert grower["holders"][0]["count_change"] == 200


FRAME_LOOP = """class Game {
  static make(count) { (1..count).map {|n| Visit.new(n) }.toList }
  static run() {
    var level = make(5000)
    var pool = make(10)
    loop { %s }
  }
  static loop(meanwhile) {
    var leak = []
    var first = draw("early")
    meanwhile.call()
    leak.addAll(make(600))
    first.clear()  // But it stays, so the next has another address.
    draw("late")
    Fiber.suspend()
  }
  static draw(name) {
    var sprites = make(2000)
    Dump.call(name)
    return sprites
  }
}
Game.run()"""


@pytest.mark.parametrize(
    ("meanwhile", "remark"),
    [
        ("", ""),
        ("level.addAll(make(400))", " (at least +78.8 KB)"),
        ("(1..3000).each { pool.add(level.removeAt(-1)) }", ""),
    ],
)
def test_a_diff_shows_the_local_that_grew(tmp_path: Path, meanwhile: str, remark: str) -> None:
    dump(tmp_path, FRAME_LOOP % meanwhile)
    assert examples(diff(tmp_path)["growers"][0]) == [
        f'local in Game.loop(_) on thread "main"{remark} -> [0] -> Visit'
    ]


def test_a_diff_weighs_what_a_parked_fibers_local_leads_to(tmp_path: Path) -> None:
    source = """class Actor {
      static run(count, size) {
        var log = []
        while (true) {
          for (n in 1..count) log.add(Box.new("x" * size, n))
          Fiber.yield()
        }
      }
    }
    a = [Fiber.new { Actor.run(1000, 0) }, Fiber.new { Actor.run(100, 10000) }]
    for (fiber in a) fiber.call()
    Dump.call("early")
    for (fiber in a) fiber.call()"""
    dump(tmp_path, source)
    [example] = examples(diff(tmp_path)["growers"][0])
    assert re.fullmatch(r"main.a -> \[1] -> slot \d+ -> \[0] -> Box", example)


def test_a_diff_says_when_a_local_may_only_have_come_to_hold_them(tmp_path: Path) -> None:
    source = """a = [[], (1..900).map {|n| Visit.new(n) }.toList, []]
    for (actor in 0..1) {
      var current = a[actor]
      a[2].addAll((1..200).map {|n| Visit.new(n) })
      Dump.call(current.isEmpty ? "early" : "later")
    }"""
    dump(tmp_path, source)
    report = read_heap_dump(tmp_path / "later.hprof", "--diff", str(tmp_path / "early.hprof"))
    [example] = examples(report["diff"]["growers"][0])
    assert example.startswith("local") and "may only have moved" in example


def test_a_diff_says_when_it_cannot_tell_which_local_grew(tmp_path: Path) -> None:
    source = """{
      var first = (1..900).map {|n| Visit.new(n) }.toList
      var second = (1..500).map {|n| Visit.new(n) }.toList
      Dump.call("early")
      var copies = [first + [], second + (1..200).map {|n| Visit.new(n) }]
      for (old in [first, second]) old.clear()
      var third = copies.removeAt(0)
      var fourth = copies.removeAt(0)
      Dump.call("late")
      Fiber.suspend()
    }"""
    dump(tmp_path, source)
    [example] = examples(diff(tmp_path)["growers"][0])
    assert "(or another local: the dumps do not tell which grew) -> [0] -> Visit" in example


def test_a_row_of_locals_shows_the_thread_of_that_one(tmp_path: Path) -> None:
    source = """import "thread" for Channel, Thread
    class Game {
      static run(count, then) {
        var visits = (1..count).map {|n| Visit.new(n) }.toList
        then.call()
      }
    }
    var done = Channel.new(1)
    var worker = Thread.start("worker") { Game.run(70) { done.receive() && Dump.call("both") } }
    Game.run(20) {
      done.send(true)
      worker.join()
    }"""
    dump(tmp_path, source)
    assert examples(read_heap_dump(tmp_path / "both.hprof", "--path", "Visit")["paths"]) == [
        'local in Game.run(_,_) on thread "worker" (at least 70 of 90) -> [0] -> Visit'
    ]


def test_a_local_of_a_built_in_method_names_the_scripts_caller(tmp_path: Path) -> None:
    source = '(1..900).map {|n| n < 900 ? Visit.new(n) : Dump.call("early") }.toList'
    dump(tmp_path, source)
    text = read_heap_dump(tmp_path / "early.hprof")["suspects"][0]["path"]["text"]
    line = PRELUDE.count("\n") + 1
    assert text.startswith("local in MapSequence.toList (")
    assert f") from (script) (main.wren:{line}) on thread" in text


PARK = """var fiber = Fiber.new {
  var buffer = "x" * 2000
  Fiber.yield()
  System.print(buffer)
}
fiber.call()
a.add(fiber)
"""


@pytest.mark.parametrize(
    ("before", "step", "expected"),
    [
        ("", PARK + 'b[n] = Box.new("y" * 800, 0)', [("Fiber", "main.a"), ("main.Box", "main.b")]),
        ('for (n in 1..9000) b[n] = "old %(n)"', 'a.add("new %(n)")', [("String", "main.a")]),
        ("", "a.add(n)", [("List", "main.a")]),
        ("", "a.add([n])", [("List", "main.a -> [0]")]),
        ("", "a = Box.new(a, n)", [("main.Box", "main.a")]),
        ("for (n in 0..99) b[n] = []", "b[n % 100].add(Visit.new(n))", [("main.Visit", "main.b")]),
        ("for (n in 1..500) b[n] = Visit.new(n)", "a.add(b.remove(n))", [("List", "main.a")]),
    ],
)
def test_a_diff_blames_what_grew(
    tmp_path: Path, before: str, step: str, expected: list[tuple[str, str]]
) -> None:
    dump(tmp_path, f'{before}\nDump.call("early")\nfor (n in 1..500) {{\n{step}\n}}')
    growers = diff(tmp_path)["growers"]
    assert [grower["class"] for grower in growers] == [name for name, _ in expected]
    for grower, (_, start) in zip(growers, expected, strict=True):
        assert grower["holders"][0]["example"]["text"].startswith(start)


@pytest.mark.parametrize(("first", "second"), [("shop", "blog"), ("blog", "shop")])
def test_classes_of_one_name_are_paired_by_path_and_all_found(
    tmp_path: Path, first: str, second: str
) -> None:
    for folder in first, second:
        write_script(tmp_path, "class Entry { construct new() {} }", f"{folder}/model.wren")
    source = f"""import "./{first}/model" for Entry as First
        a = (1..300).map {{ First.new() }}.toList
        Dump.call("early")
        import "./{second}/model" for Entry as Second
        b = (1..10).map {{ Second.new() }}.toList"""
    path = dump(tmp_path, source)
    rows = [(row["name"], row["count_change"]) for row in diff(tmp_path)["classes"]]
    assert [row for row in rows if "Entry" in row[0]] == [(f"{second}/model.Entry", 10)]
    for name, count in {"Entry": 310, "model.Entry": 310, f"{second}/model.Entry": 10}.items():
        report = read_heap_dump(path, "--path", name, "--class", name)
        assert report["paths"]["count"] == count
        assert sum(row["count"] for row in report["instances"]["classes"]) == count


def test_classes_of_one_statement_are_one_row_of_a_diff(tmp_path: Path) -> None:
    source = """var make = Fn.new {
        class Local { construct new() {} }
        for (n in 1..20) a.add(Local.new())
    }
    make.call()
    Dump.call("early")
    make.call()"""
    assert read_heap_dump(dump(tmp_path, source), "--path", "Local")["paths"]["count"] == 40
    rows = [(row["name"], row["count_change"]) for row in diff(tmp_path)["classes"]]
    assert [row for row in rows if "Local" in row[0]] == [("main.Local", 20)]


def test_a_program_that_has_moved_is_the_same(tmp_path: Path) -> None:
    dump(tmp_path / "old", "a = Visit.new(1)").rename(tmp_path / "early.hprof")
    dump(tmp_path / "new/er", "a = Visit.new(1)").rename(tmp_path / "late.hprof")
    assert diff(tmp_path)["classes"] == []


@pytest.mark.parametrize(("old", "new"), [(1, 2), (2, 1)])
def test_dumps_of_either_mapping_pair(old: int, new: int) -> None:
    stored = ROOT / "tests/stored"
    report = read_heap_dump(
        stored / f"version{new}.hprof", "--diff", str(stored / f"version{old}.hprof")
    )
    assert {row["name"]: row["count"] for row in report["classes"]}["program.Item"] == 7
    assert [row for row in report["diff"]["classes"] if "program." in row["name"]] == []


def test_duplicate_strings_are_counted_with_their_waste(tmp_path: Path) -> None:
    source = (
        r"""for (n in 1..100) a.addAll(["x" * 1004, "é" * 2, "%(n)", String.fromByte(127 + n)])"""
    )
    path = dump(tmp_path, source + "\n" + PARK)
    found = read_heap_dump(path)["duplicate_strings"]
    rows = [(row["text"][:3], row["count"], row["wasted"]) for row in found["worst"]]
    assert rows == [('"xx', 100, 99 * 1024), ('"éé', 100, 99 * 24)]
    assert (found["spare"], found["wasted"]) == (198, 99 * 1048)
    assert "would save 101.3 KB" in run("heap", path).stdout
    assert '"éé"' in run("heap", path, "--strings").stdout


@pytest.mark.parametrize("is_packed", [False, True])
def test_partial_reads_what_there_is_of_a_cut_dump(tmp_path: Path, is_packed: bool) -> None:
    path = dump(tmp_path, "for (n in 1..5000) a.add(Visit.new(n))")
    whole = path.read_bytes()
    assert "cut" not in read_heap_dump(path, "--partial")
    whole = gzip.compress(whole, 1) if is_packed else whole
    path.write_bytes(whole[: len(whole) * 9 // 10])
    assert "--partial" in run("heap", path, status=65).stderr
    report = json.loads(run("heap", path, "--partial", "--json").stdout)
    assert "cut short" in report["cut"]
    assert 5000 < report["totals"]["objects"] < 10000
    assert report["totals"]["unreachable_objects"] == 0
    assert "Only a part of the dump was read" in run("heap", path, "--partial").stdout

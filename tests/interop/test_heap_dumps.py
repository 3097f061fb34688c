"""Our own dumps in VisualVM's heap library, and `nestbox heap` against what that sees in them."""

import json
from pathlib import Path
from typing import Any

import pytest
from harness import run, write_script
from interop import visualvm

SCRIPT = Path(__file__).with_name("every_kind.wren")
COUNTS = {"Session": 1000, "Link": 5000, "Side": 2, "Parked": 3, "Local": 2}
COUNTS |= {name: 1 for name in ("Cache", "Kinds", "Diamond", "Captured", "Handled")}


def ours(name: str) -> str:
    return f"every_kind.{name}"


def line_of(text: str) -> int:
    lines = SCRIPT.read_text(encoding="utf-8").splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if text in line]
    return number


COUNTER = ours(f"Fn@{line_of('var counter')}")


@pytest.fixture(scope="module", params=[[], ["--heap-dump-snapshot"]], ids=["plain", "fork"])
def dump(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("dump")
    run(*request.param, SCRIPT, cwd=folder)
    return folder / "heap.hprof"


@pytest.fixture(scope="module")
def seen(dump: Path) -> visualvm.Report:
    others = [COUNTER, "wren.Range", "random.Random", "java.lang.Thread"]
    return visualvm.read(dump, *map(ours, COUNTS), *others)


def only(seen: visualvm.Report, name: str) -> visualvm.Instance:
    [instance] = seen.instances[name]
    return instance


def test_nothing_dangles_and_counts_are_exact(seen: visualvm.Report) -> None:
    assert seen.dangling == 0
    assert {name: seen.counts[ours(name)] for name in COUNTS} == COUNTS
    assert seen.counts[ours("Entity")] == seen.counts[ours("Garbage")] == 0


def test_instances_have_their_true_size(seen: visualvm.Report) -> None:
    assert seen.sizes[ours("Link")] == 5000 * 16
    assert seen.sizes[ours("Session")] == 1000 * 48


def test_every_kind_of_value_can_be_read(seen: visualvm.Report) -> None:
    assert only(seen, ours("Kinds")).fields == [
        ("_text", "naïve ☃ 😀\0end"),
        ("_broken", "a\ufffdb"),
        ("_empty", ""),
        ("_nothing", "null"),
        ("_range", "wren.Range"),
        ("_list", "wren.List"),
        ("_large", "wren.List"),
        ("_random", "random.Random"),
        ("_class", f"class {ours('Session')}"),
    ]
    assert only(seen, "wren.Range").fields == [
        ("from", "1.0"),
        ("to", "4.5"),
        ("isInclusive", "false"),
    ]
    [(name, payload)] = only(seen, "random.Random").fields
    assert name == "payload" and payload.startswith("byte[] length ")


def test_own_fields_come_first_and_numbers_show(seen: visualvm.Report) -> None:
    assert len(seen.instances[ours("Session")]) == 3
    for session in seen.instances[ours("Session")]:
        serial = int(float(session.fields[-1][1]))
        assert session.fields == [
            ("_user", f"user {serial}"),
            ("_history", "wren.List"),
            ("_mixed", "true" if serial % 2 else str(serial / 4)),
            ("_serial", f"{serial}.0"),
        ]


def test_captured_variables_have_their_names(seen: visualvm.Report) -> None:
    assert dict(only(seen, COUNTER).fields) == {
        "held": ours("Captured"),
        "count": "wren.Upvalue",
        "name": ours(f"(script).{{{line_of('var counter')}#2}}"),  # The line's second block.
    }


def test_paths_lead_to_the_right_roots(seen: visualvm.Report) -> None:
    array, module = "java.lang.Object[]", [f"class {ours('$module')}", "root"]
    expected = {
        "Session": [array, "wren.Map", ours("Cache"), *module],
        "Parked": [array, "wren.Fiber", array, "wren.List", *module],
        "Captured": [COUNTER, *module],
        "Local": ["root"],
        "Handled": ["root"],
    }
    assert {name: seen.instances[ours(name)][0].path[1:] for name in expected} == expected
    assert seen.roots["monitor used"] >= 2  # A worker may also be inside a channel.
    assert seen.roots["thread object"] == seen.counts["java.lang.Thread"]
    assert {"JNI global", "JNI local", "Java frame", "sticky class"} <= seen.roots.keys()


def test_each_thread_has_its_stack(seen: visualvm.Report) -> None:
    native, caller = seen.frames["main"]
    assert (native.method, native.line) == ("debug.Debug.dumpHeap(_)", -2)  # Java's "native".
    assert caller == visualvm.Frame(ours("$module.(script)"), SCRIPT.name, line_of("dumpHeap"))
    work = visualvm.Frame(ours("Worker.work(_,_)"), SCRIPT.name, line_of("synchronize"))
    for name in ("wörker 1", "wörker 2"):
        assert any(
            (frame.method, frame.file) == (work.method, work.file) and frame.line >= work.line
            for frame in seen.frames[name]
        )


def heap(dump: Path, *options: str) -> dict[str, Any]:
    return json.loads(run("heap", dump, "--json", *options).stdout)


@pytest.mark.parametrize("name", [name for name, count in COUNTS.items() if count <= 3])
def test_retained_sizes_equal_visualvms(dump: Path, seen: visualvm.Report, name: str) -> None:
    expected = sorted((each.retained for each in seen.instances[ours(name)]), reverse=True)
    largest = heap(dump, "--class", ours(name))["instances"]["largest"]
    assert len(expected) == COUNTS[name]
    assert [each["retained"] for each in largest] == expected


def test_the_total_equals_visualvms(dump: Path, seen: visualvm.Report) -> None:
    assert heap(dump)["totals"]["bytes"] == sum(seen.sizes.values())


def test_a_module_of_40000_variables_opens(tmp_path: Path) -> None:
    source = "".join(f"var v{i} = {i}\n" for i in range(40000)) + "var last = 1..2"
    run("--heap-dump=heap.hprof", write_script(tmp_path, source), cwd=tmp_path)
    report = visualvm.read(tmp_path / "heap.hprof", "wren.Range")
    assert report.dangling == 0
    assert only(report, "wren.Range").path == ["wren.Range", "class main.$module$2", "root"]


def test_frames_of_namesakes_are_apart(tmp_path: Path) -> None:
    write_script(tmp_path, "var Task = Fn.new {|next| next.call() }", "a/util.wren")
    write_script(tmp_path, "var Task = Fn.new {|next| next.call() }", "b/util.wren")
    source = """
        import "debug" for Debug
        import "meta" for Meta
        import "./a/util" for Task as A
        import "./b/util" for Task as B
        A.call { B.call { Meta.eval("Debug.dumpHeap(\\"h.hprof\\")") } }
    """
    run(write_script(tmp_path, source).name, cwd=tmp_path)
    frames = visualvm.read(tmp_path / "h.hprof").frames["main"]
    assert len(set(frames)) == len(frames)
    assert {"a/util.wren", "b/util.wren", "main.wren"} < {frame.file for frame in frames}
    assert any(frame.file.startswith("main@eval-") for frame in frames)

"""`nestbox heap` on HotSpot's own dumps, against what VisualVM's library sees in them."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pytest
from harness import NESTBOX, run_command
from interop import visualvm

SESSIONS = 3000
LINKS = 40000
# None has more than the three instances that VisualVM is asked for.
FEW = [f"LeakyJvm${name}" for name in ("Cache", "Diamond", "Side", "Ring", "Local")]


def heap(dump: Path, *options: str) -> dict[str, Any]:
    return json.loads(run_command([NESTBOX, "heap", dump, "--json", *options]).stdout)


def largest(dump: Path, name: str, top: int = 10) -> list[dict[str, Any]]:
    return heap(dump, "--class", name, "--top", str(top))["instances"]["largest"]


@pytest.fixture(scope="module")
def dump(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("jvm")
    path = folder / "leak.hprof"
    run_command(["javac", "-d", folder, Path(__file__).with_name("LeakyJvm.java")])
    run_command(["java", "-cp", folder, "LeakyJvm", path, SESSIONS, LINKS])
    return path


@pytest.fixture(scope="module")
def theirs(dump: Path) -> visualvm.Report:
    return visualvm.read(dump, *FEW, "LeakyJvm$Session", "LeakyJvm$Link")


def test_every_class_has_visualvms_count_and_size(dump: Path, theirs: visualvm.Report) -> None:
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for row in heap(dump)["classes"]:
        counts[row["name"]] += row["count"]
        sizes[row["name"]] += row["shallow"]
    assert counts["LeakyJvm$Session"] == SESSIONS
    assert counts == Counter(theirs.counts)
    assert sizes == Counter(theirs.sizes)


@pytest.mark.parametrize("name", FEW)
def test_retained_sizes_equal_visualvms(dump: Path, theirs: visualvm.Report, name: str) -> None:
    expected = sorted((instance.retained for instance in theirs.instances[name]), reverse=True)
    assert expected
    assert [instance["retained"] for instance in largest(dump, name)] == expected


def test_sessions_have_visualvms_fields_and_sizes(dump: Path, theirs: visualvm.Report) -> None:
    ours = {}
    for session in largest(dump, "LeakyJvm$Session", SESSIONS):
        fields = {field["name"]: field["value"] for field in session["fields"]}
        ours[fields["serial"]] = (fields["user"], fields["flags"], session["retained"])
        assert session["path"]["text"].startswith("LeakyJvm -> cache -> entries -> table -> [")
    assert len(theirs.instances["LeakyJvm$Session"]) == 3
    for instance in theirs.instances["LeakyJvm$Session"]:
        fields = dict(instance.fields)
        assert ours[fields["serial"]] == (f'"{fields["user"]}"', "-3", instance.retained)


def test_a_local_is_named_by_its_frame(dump: Path, theirs: visualvm.Report) -> None:
    [local] = largest(dump, "LeakyJvm$Local")
    frame = theirs.frames["main"][-1]
    assert local["path"]["steps"][0]["text"] == (
        f'local in {frame.method} ({frame.file}:{frame.line}) on thread "main"'
    )
    assert local["fields"] == [{"name": "text", "value": '"naïve ☃ 😀"'}]


def test_both_leaks_are_suspects(dump: Path, theirs: visualvm.Report) -> None:
    cache, chain = heap(dump)["suspects"][:2]
    assert cache["path"]["text"] == "LeakyJvm -> cache -> entries -> table -> HashMap$Node[]"
    assert ("LeakyJvm$Session", SESSIONS) in [(p["name"], p["count"]) for p in cache["piles"]]
    assert chain["path"]["text"] == "LeakyJvm -> chain -> LeakyJvm$Link"
    assert chain["piles"][0]["count"] == LINKS
    assert chain["retained"] == theirs.sizes["LeakyJvm$Link"]


def test_gzip_and_a_pipe_give_the_same_report(dump: Path) -> None:
    options = ["--json", "--dominators", "--path", "String"]
    packed = gzip.compress(dump.read_bytes(), compresslevel=1)
    piped = run_command([NESTBOX, "heap", "/dev/stdin", *options], stdin=packed)
    assert json.loads(piped.stdout) == heap(dump, *options)


# VisualVM assumes a layout, so for the others the JVM's own histogram is the judge.
@pytest.mark.parametrize(
    "flag",
    ["-UseCompressedOops", "-UseCompressedClassPointers", "+UseZGC", "ObjectAlignmentInBytes=32"],
)
def test_sizes_follow_the_jvms_layout(dump: Path, tmp_path: Path, flag: str) -> None:
    path = tmp_path / "layout.hprof"
    output = run_command(
        ["java", f"-XX:{flag}", "-cp", dump.parent, "LeakyJvm", path, 30, 40]
    ).stdout
    rows = re.findall(r"(\d+) +(LeakyJvm\$\w+)$", output, re.MULTILINE)
    assert len(rows) >= len(FEW)
    ours = {row["name"]: row["shallow"] for row in heap(path)["classes"]}
    assert {name: ours[name] for _, name in rows} == {name: int(size) for size, name in rows}


def test_a_diff_counts_instances_and_not_their_class(dump: Path, tmp_path: Path) -> None:
    earlier = tmp_path / "earlier.hprof"
    run_command(["java", "-cp", dump.parent, "LeakyJvm", earlier, 30, 40])
    growers = heap(dump, "--diff", str(earlier))["diff"]["growers"]
    counts = {grower["class"]: grower["holders"][0]["count"] for grower in growers}
    assert counts["LeakyJvm$Link"] == LINKS

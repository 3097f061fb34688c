"""Files that a released version wrote open, whole, in this one. They are kept in tests/stored."""

import shutil
from pathlib import Path

from harness import ROOT, run, write_script
from profile_support import WORK
from whole_files import read_heap_dump, read_jit_profile, read_prof

STORED = ROOT / "tests/stored"


def test_a_run_adds_to_a_profile_of_version_1_and_keeps_its_rows(tmp_path: Path) -> None:
    path = Path(shutil.copy(STORED / "version1.prof", tmp_path))
    run(f"--profile={path}", write_script(tmp_path, WORK + "Work.spin(0.1)"))
    assert {"Vector./(_)/109/116", "Vector.idle()/55/128"} < set(path.read_text().splitlines())
    assert read_prof(path)["Work.sixty()"] > 0
    assert sorted(file.name for file in tmp_path.iterdir()) == ["main.wren", "version1.prof"]


def test_a_heap_dump_of_mapping_1_has_all_its_objects() -> None:
    report = read_heap_dump(STORED / "version1.hprof")
    assert [report["totals"][name] for name in ("objects", "bytes", "roots")] == [28, 1056, 51]
    ones = ["Fiber", "Map", "List", "Range", "Thread", "debug.GlobalRef"]
    ones += ["program.Fn@25", "program.Fn@26"]
    expected = {"String": 11, "program.Item": 7, "Bool": 2, **dict.fromkeys(ones, 1)}
    assert {row["name"]: row["count"] for row in report["classes"]} == expected


def test_a_heap_dump_of_mapping_1_has_its_values_and_their_holders() -> None:
    items = read_heap_dump(STORED / "version1.hprof", "--class", "Item")["instances"]["largest"]
    assert {item["fields"][0]["value"]: item["path"]["text"] for item in items} == {
        '"variable"': "program.variable -> Item",
        '"élément"': "program.list -> [4] -> Item",
        '"value"': 'program.map -> ["key"] -> Item',
        '"captured"': "program.closure -> captured copy -> Item",
        '"parked"': "program.parked -> slot 6 -> Item",
        '"handle"': "host handle -> Item",
        '"static"': "program.Item -> __kept -> Item",
    }


def test_a_heap_dump_of_mapping_2_has_its_origins_and_its_fibers_place() -> None:
    suspect = read_heap_dump(STORED / "version2-origins.hprof")["suspects"][0]
    frames = suspect["origins"][0]["frames"]
    assert [(frame["file"], frame["line"]) for frame in frames[:2]] == [
        ("origins.wren", 7),
        ("origins.wren", 12),
    ]
    assert suspect["path"]["fiber"].endswith("(origins.wren:15)")


def test_a_jit_profile_of_version_1_is_used_and_added_to(tmp_path: Path) -> None:
    path = Path(shutil.copy(STORED / "version1.jit", tmp_path))
    stored = read_jit_profile(path)
    source = (STORED / "warm.wren").read_text().replace("1e5", "1") + "for (i in 1..1e5) {}"
    script = write_script(tmp_path, source, "warm.wren")
    log = run("--jit=on", "--jit-log", f"--jit-profile={path}", script).stderr
    assert "Yard.area(_) at warm.wren:12: compiled, because it was hot in an earlier run" in log
    assert ("warm", "Yard.area(_)", "14", "Square") in stored <= read_jit_profile(path)

"""What we say of live objects' origins, in VisualVM's library, pprof and the JDK's jfr."""

from collections import Counter
from pathlib import Path

import pytest
from harness import run, write_script
from interop import jfr, pprof, visualvm
from planted_leaks import FRAMES, HOLDERS, line_of, run_in_host, run_leak


@pytest.mark.parametrize("kind", HOLDERS)
def test_visualvm_reads_a_dump_with_origins(tmp_path: Path, kind: str) -> None:
    run_leak(tmp_path, kind, "--heap-dump=h.hprof", "--heap-dump-at=peak")
    # Its paths and retained sizes take minutes on a long chain.
    report = visualvm.read(tmp_path / "h.hprof", *([] if kind == "closure" else ["leaks.Event"]))
    assert report.dangling == 0
    assert FRAMES / 2 < report.counts["leaks.Event"] <= FRAMES + 1
    assert report.frames["main"] or kind != "local"


def test_visualvm_shows_native_bytes(tmp_path: Path) -> None:
    source = """
        foreign class Texture {
          construct new() {}
        }
        class Game {
          static start(kind) { __texture = Texture.new() }
        }
    """
    run_in_host(tmp_path, write_script(tmp_path, source), "", 0, "--heap-dump=h.hprof")
    name = next(name for name in visualvm.read(tmp_path / "h.hprof").counts if "Texture" in name)
    report = visualvm.read(tmp_path / "h.hprof", name)
    assert report.dangling == 0
    assert dict(report.instances[name][0].fields)["nativeBytes"] == str(1 << 20)


def test_pprof_shows_what_is_in_use(tmp_path: Path) -> None:
    run_leak(tmp_path, "map", "--alloc-profile=a.pb.gz")
    path = tmp_path / "a.pb.gz"
    assert "Type: alloc_space" in pprof.run(path, "-top")
    live = pprof.top(path, "-inuse_space", unit="B")
    assert live["Event.of(_)"].flat == pytest.approx(FRAMES * 48, rel=0.4)
    assert "Garbage.make(_)" not in live and "Garbage.make(_)" in pprof.top(path, unit="B")


@pytest.mark.parametrize("gc", ["--gc=boehm", "--gc=concurrent"])
def test_jfr_shows_old_objects(tmp_path: Path, gc: str) -> None:
    run_leak(tmp_path, "map", gc, "--record=r.jfr")
    events = jfr.events(tmp_path / "r.jfr", "jdk.OldObjectSample")
    kept = [event for event in events if event["object"]["type"]["name"] == "Event"]
    callers = Counter(jfr.frames(event)[1] for event in kept)
    assert list(callers) == [("ThroughMap.step", line_of("map"))]
    assert {event["objectSize"] for event in kept} == {48}
    assert "Event" in jfr.run(tmp_path / "r.jfr", "print", "--events", "OldObjectSample")


def test_a_recording_alone_has_old_objects(tmp_path: Path) -> None:
    script = write_script(tmp_path, "var kept = (1..100000).map {|i| [i] }.toList")
    run("--record=r.jfr", script, cwd=tmp_path)
    assert 20 < len(jfr.events(tmp_path / "r.jfr", "jdk.OldObjectSample")) <= 256

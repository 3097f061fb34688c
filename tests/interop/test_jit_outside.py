"""The JDK's `jfr` and Linux's `perf` see what the compiler does."""

import re
from collections import Counter
from pathlib import Path

from harness import NESTBOX, run, run_command, write_script
from interop import jfr

# The code of `first` is dropped, and `second` would then take its addresses.
SOURCE = """
var Step = 1
class Spin {
  static first(x) {
    for (i in 1..3e7) x = x * 0.5 + Step
  }
  static second(x) {
    for (i in 1..9e7) x = x * 0.5 + Step
  }
}
Spin.first(1)
Step = 2
Spin.second(1)
"""


def test_a_recording_has_compilations_and_invalidations(tmp_path: Path) -> None:
    flags = ["--jit=on", "--record=r.jfr", "--jit-log"]
    log = run(*flags, write_script(tmp_path, SOURCE), cwd=tmp_path).stderr
    path = tmp_path / "r.jfr"
    events = jfr.events(path, "jdk.Compilation")
    assert f" in {len(events)} pieces" in log
    assert [event["compileId"] for event in events] == list(range(1, len(events) + 1))
    first = events[0]
    assert (first["method"]["name"], first["lineNumber"], first["reason"]) == (
        "first",
        4,
        "it is hot",
    )
    assert "method = Spin.second(_)" in jfr.run(path, "print")

    (dropped,) = jfr.events(path, "wren.CodeInvalidation")
    assert dropped["reason"] == "a variable that had kept its first value was assigned to"
    sizes = [event["codeSize"] for event in events if event["method"]["name"] == "first"]
    assert sizes[0] <= dropped["codeSize"] and dropped["eventThread"]["javaName"] == "main"

    samples = jfr.events(path, "jdk.ExecutionSample")
    types = Counter(tuple(frame["type"] for frame in s["stackTrace"]["frames"]) for s in samples)
    assert types.most_common(1)[0][0] == ("JIT compiled", "Unknown")


def test_perf_names_compiled_code(tmp_path: Path) -> None:
    command = [NESTBOX, "--jit=on", "--perf-map", write_script(tmp_path, SOURCE)]
    record = ["perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", "-o", "perf.data"]
    said = run_command([*record, *command], cwd=tmp_path).stderr
    names = run_command(["perf", "script", "-i", "perf.data", "-F", "ip,sym"], cwd=tmp_path).stdout
    Path(re.findall(r"/tmp/perf-\d+\.map", said)[0]).unlink()
    counts = Counter(line.split(maxsplit=1)[1] for line in names.splitlines())
    assert [name for name, _ in counts.most_common(2)] == [
        "Spin.second(_) at main.wren:7",
        "Spin.first(_) at main.wren:4",
    ]

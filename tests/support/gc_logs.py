"""Reads what --gc-log writes, for the tests that check it and those that compare against it."""

import re
from dataclasses import dataclass, field

HEADLINE = re.compile(
    r"\[[\d.]+s\] GC\((\d+)\) (.+): ([\d.]+ \w+) -> ([\d.]+ \w+) of ([\d.]+ \w+)"
    r"(?: \((.+) live\))?( \(abandoned\))?, "
    r"pause ([\d.]+) ms(?: \(([\d.]+) of CPU\))?, world stopped ([\d.]+) ms"
)
ASSISTS = r"(\d+) assists?, ([\d.]+) ms in all, longest ([\d.]+) ms"
PHASE = re.compile(r"( +)(\S.*?) +([\d.]+) ms( \(concurrent\))?")
SUMMARY = re.compile(
    r"GC summary: (\d+) collections? in ([\d.]+) s(?:, paused ([\d.]+) ms \(([\d.]+)%\), "
    r"p50 ([\d.]+) ms, p99 ([\d.]+) ms, longest ([\d.]+) ms)?"
    f"(?:; {ASSISTS})?"
)


@dataclass(frozen=True)
class Phase:
    name: str
    level: int
    ms: float
    is_concurrent: bool


@dataclass
class Collection:
    id: int
    cause: str
    before_bytes: float
    after_bytes: float
    heap_bytes: float
    pause_ms: float
    world_stopped_ms: float
    pause_cpu_ms: float
    live_bytes: float
    is_abandoned: bool
    phases: list[Phase] = field(default_factory=list)
    assists: int = 0
    assist_ms: float = 0
    longest_assist_ms: float = 0


@dataclass(frozen=True)
class Summary:
    count: float
    run_s: float
    total_ms: float
    percent: float
    p50_ms: float
    p99_ms: float
    longest_ms: float
    assists: float
    assist_ms: float
    longest_assist_ms: float


@dataclass
class Log:
    collections: list[Collection] = field(default_factory=list)
    summary: Summary | None = None


def size(text: str) -> float:
    amount, unit = text.split()
    return float(amount) * (1 << 10 * ["B", "KB", "MB", "GB"].index(unit))


def parse(text: str) -> Log:
    """Fails on a line that is neither the log's nor a notice."""
    log = Log()
    for line in text.splitlines():
        if m := HEADLINE.fullmatch(line):
            sizes = size(m[3]), size(m[4]), size(m[5])
            times = float(m[8]), float(m[10]), float(m[9] or 0)
            outcome = size(m[6] or "0 B"), bool(m[7])
            log.collections.append(Collection(int(m[1]), m[2], *sizes, *times, *outcome))
        elif m := re.fullmatch(f"  {ASSISTS}", line):
            last = log.collections[-1]
            last.assists = int(m[1])
            last.assist_ms, last.longest_assist_ms = float(m[2]), float(m[3])
        elif m := PHASE.fullmatch(line):
            phase = Phase(m[2], len(m[1]) // 2 - 1, float(m[3]), bool(m[4]))
            log.collections[-1].phases.append(phase)
        elif m := SUMMARY.fullmatch(line):
            log.summary = Summary(*map(float, m.groups("0")))
        elif not line.startswith(("nestbox: ", "GC hint: ")):
            raise ValueError(f"not a line of a GC log: {line!r}")
    return log

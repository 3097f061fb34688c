"""Reads what --gc-log writes, for the tests that check it and those that compare against it."""

import re
from dataclasses import dataclass, field

HEADLINE = re.compile(
    r"\[[\d.]+s\] GC\((\d+)\) (.+): ([\d.]+ \w+) -> ([\d.]+ \w+) of ([\d.]+ \w+)(?: \(.+ live\))?, "
    r"pause ([\d.]+) ms, world stopped ([\d.]+) ms"
)
PHASE = re.compile(r"( +)(\S.*?) +([\d.]+) ms( \(concurrent\))?")
SUMMARY = re.compile(
    r"GC summary: (\d+) collections? in ([\d.]+) s(?:, paused ([\d.]+) ms \(([\d.]+)%\), "
    r"p50 ([\d.]+) ms, p99 ([\d.]+) ms, longest ([\d.]+) ms)?"
)


@dataclass(frozen=True)
class Phase:
    name: str
    level: int
    ms: float
    is_concurrent: bool


@dataclass(frozen=True)
class Collection:
    id: int
    cause: str
    before_bytes: float
    after_bytes: float
    heap_bytes: float
    pause_ms: float
    world_stopped_ms: float
    phases: list[Phase] = field(default_factory=list)


@dataclass(frozen=True)
class Summary:
    count: float
    run_s: float
    total_ms: float
    percent: float
    p50_ms: float
    p99_ms: float
    longest_ms: float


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
            figures = size(m[3]), size(m[4]), size(m[5]), float(m[6]), float(m[7])
            log.collections.append(Collection(int(m[1]), m[2], *figures))
        elif m := PHASE.fullmatch(line):
            phase = Phase(m[2], len(m[1]) // 2 - 1, float(m[3]), bool(m[4]))
            log.collections[-1].phases.append(phase)
        elif m := SUMMARY.fullmatch(line):
            log.summary = Summary(*map(float, m.groups("0")))
        elif not line.startswith("nestbox: "):
            raise ValueError(f"not a line of a GC log: {line!r}")
    return log

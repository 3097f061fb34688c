"""Reads a trace into a tree of spans for each track, and fails unless they all nest."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

Event = dict[str, Any]


@dataclass
class Span:
    name: str
    start: Decimal  # In microseconds.
    end: Decimal
    detail: str | None = None
    children: list["Span"] = field(default_factory=list)

    def walk(self, level: int = 0) -> Iterator[tuple[int, "Span"]]:
        yield level, self
        for child in self.children:
            yield from child.walk(level + 1)


def nanosecond_of(time: Decimal) -> Decimal:
    """Readers that round and readers that truncate, as older Perfetto does, must agree."""
    nanoseconds = round(time * 1000)
    assert int(float(time) * 1000.0) == nanoseconds, f"{time} loses a nanosecond"
    return Decimal(nanoseconds) / 1000


def events(path: Path) -> list[Event]:
    loaded: list[Event] = json.loads(path.read_text(), parse_float=Decimal)
    for event in loaded:
        event.update({key: nanosecond_of(event[key]) for key in ("ts", "dur") if key in event})
    return loaded


def add(siblings: list[Span], span: Span) -> None:
    assert not siblings or siblings[-1].end <= span.start, f"{span.name} overlaps its sibling"
    siblings.append(span)


def build_tree(track: list[Event]) -> list[Span]:
    root = Span("", Decimal(0), Decimal("Infinity"))
    stack = [root]
    for event in sorted(track, key=lambda event: event["ts"]):
        name, time, detail = event["name"], event["ts"], event.get("args", {}).get("detail")
        while (
            len(stack) > 1 and stack[-1].end <= time and stack[-1].end < time + event.get("dur", 1)
        ):
            stack.pop()  # A complete event, which has no end event.
        if event["ph"] == "E":
            span = stack.pop()
            assert span.name == name and span.start <= time, f"{name} ends inside {span.name}"
            span.end, span.detail = time, detail or span.detail
        else:
            span = Span(name, time, time + event.get("dur", root.end), detail)
            assert span.end <= stack[-1].end, f"{name} outlasts {stack[-1].name}"
            add(stack[-1].children, span)
            stack.append(span)
    assert all(span.end.is_finite() for span in stack[1:]), "a span never ended"
    return root.children


def tracks(path: Path, category: str) -> list[tuple[str, list[Span]]]:
    """Returns the name and the outermost spans of each track that has spans of `category`."""
    names: dict[int, str] = {}
    by_track: dict[int, list[Event]] = {}
    for event in events(path):
        if event["name"] == "thread_name" and event["ph"] == "M":
            names[event["tid"]] = event["args"]["name"]
        elif event["ph"] in "BEX" and event["cat"] == category:
            by_track.setdefault(event["tid"], []).append(event)
    return [(names[track], build_tree(found)) for track, found in sorted(by_track.items())]

"""A strict reader for each kind of file that nestbox writes, which fails unless the file is whole.

They need no outside tool, so that the product tests can use them. Whether other people's readers
agree is for tests/interop to show.
"""

import gzip
import json
import re
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import gc_logs
import trace_spans
from harness import run

Message = dict[int, list[Any]]  # A protocol buffer's values, by field number.


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """Returns the number that starts at `at`, and where it ends."""
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def read_message(data: bytes) -> Message:
    fields: Message = defaultdict(list)
    at = 0
    while at < len(data):
        key, at = read_varint(data, at)
        value, at = read_varint(data, at)
        assert key & 7 in (0, 2), "a field is neither a number nor bytes"
        if key & 7 == 0:
            fields[key >> 3].append(value)
        else:
            fields[key >> 3].append(data[at : at + value])
            at += value
    assert at == len(data), "a field is cut short"
    return fields


def read_pprof(path: Path) -> Message:
    profile = read_message(gzip.decompress(path.read_bytes()))
    types, samples, locations, functions = (
        [read_message(data) for data in profile[number]] for number in (1, 2, 4, 5)
    )
    strings = profile[6]
    assert len(types) == (4 if b"inuse_space" in strings else 2) and strings[0] == b""
    assert all(sample[2] for sample in samples), "a sample has no values"
    names = {function[1][0]: strings[function[2][0]] for function in functions}
    assert all(read_message(line)[1][0] in names for each in locations for line in each[4])
    return profile


def read_prof(path: Path) -> dict[str, int]:
    """Returns each method's count of samples."""
    header, *rows, last = path.read_text().split("\n")
    in_rows, _, _ = map(int, header.split("/"))
    counts = {name: int(count) for name, count, _ in (row.rsplit("/", 2) for row in rows)}
    assert last == "" and sum(counts.values()) == in_rows
    return counts


def read_heap_dump(path: Path, *options: str) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(run("heap", path, "--json", *options).stdout)
    assert report["totals"]["dangling"] == 0
    assert report["totals"]["unreachable_objects"] == 0
    return report


def read_gc_log(path: Path) -> gc_logs.Log:
    log = gc_logs.parse(path.read_text())
    assert log.summary and log.summary.count == len(log.collections)
    return log


def read_trace(path: Path) -> list[trace_spans.Event]:
    events = trace_spans.events(path)
    for category in {event["cat"] for event in events if event["ph"] in "BEX"}:
        trace_spans.tracks(path, category)
    assert [event["ph"] for event in events if event["name"] == "Runtime shutdown"] == ["B", "E"]
    return events


def read_recording(path: Path) -> list[int]:
    """Returns the type of each event. In a chunk they must run from the metadata to the pools."""
    header = struct.Struct(">4s4xQQQ36x")
    metadata_type, pools_type = 0, 1
    data, types = path.read_bytes(), []
    while data:
        magic, size, pools_at, metadata_at = header.unpack_from(data)
        assert magic == b"FLR\0" and size <= len(data)
        at, by_offset = header.size, {}
        while at < size:
            length, body_at = read_varint(data, at)
            assert length > 0
            by_offset[at], _ = read_varint(data, body_at)
            at += length
        assert at == size
        assert (by_offset[metadata_at], by_offset[pools_at]) == (metadata_type, pools_type)
        types += by_offset.values()
        data = data[size:]
    assert types
    return types


def read_report(path: Path) -> Any:  # noqa: ANN401
    """Returns the data that the page shows."""
    page = path.read_text()
    found = re.search(r'<script id="data" type="application/json">(.*?)</script>', page)
    assert found and page.rstrip().endswith("</html>")
    return json.loads(found[1])


class Covered(NamedTuple):
    """In how many runs each line and each method ran."""

    lines: dict[int, int]
    methods: dict[str, int]


def read_lcov(path: Path) -> dict[str, Covered]:
    *records, rest = path.read_text().split("end_of_record\n")
    assert rest == ""
    files = {}
    for record in records:
        lines = {int(n): int(runs) for n, runs in re.findall(r"^DA:(\d+),(\d+)$", record, re.M)}
        methods = {name: int(n) for n, name in re.findall(r"^FNDA:(\d+),([^,\n]+)$", record, re.M)}
        assert re.findall(r"^FN:\d+,(.*)", record, re.M) == list(methods)
        for tag, counts in ("L", lines.values()), ("FN", methods.values()):
            assert f"\n{tag}F:{len(counts)}\n{tag}H:{sum(map(bool, counts))}\n" in record
        (source,) = re.findall(r"^SF:(.*)", record, re.M)
        assert source not in files
        files[source] = Covered(lines, methods)
    return files


def read_jit_log(path: Path) -> list[str]:
    """Returns the entries, without their times."""
    text = path.read_text()
    assert re.search(r"^JIT summary: .*\n\Z", text, re.M)
    return re.findall(r"^\[[\d.]+s\] (.*)", text, re.M)


def read_machine_code(path: Path) -> list[str]:
    """Returns the pieces."""
    *pieces, rest = path.read_text().split("\n\n")
    assert re.fullmatch(r"(There is no machine code, .*\n)?", rest)
    assert all(piece.startswith("== ") and "not known" not in piece for piece in pieces)
    return pieces


def read_perf_map(path: Path) -> list[tuple[range, str]]:
    """Returns each range of addresses, with its name."""
    *lines, last = path.read_text().split("\n")
    assert last == ""
    rows = [(int(at, 16), int(n, 16), name) for at, n, name in (s.split(" ", 2) for s in lines)]
    assert all(size > 0 for _, size, _ in rows)
    return [(range(start, start + size), name) for start, size, name in rows]


def read_jit_profile(path: Path) -> set[tuple[str, ...]]:
    header, *lines, last = path.read_text().split("\n")
    records = {tuple(line.split("\t")) for line in lines}
    assert (header, last) == ("nestbox jit profile 1", "") and len(records) == len(lines)
    assert all(len(record) in (2, 4) for record in records)
    return records

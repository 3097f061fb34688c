"""Dumps in the dialects of Android and of the old profiling agent, built here record by record."""

import json
import struct
from pathlib import Path

import pytest
from harness import run

OBJECT, STRING, ARRAY, HOLDER = 0x100, 0x108, 0x110, 0x118
CLASSES = {
    OBJECT: "java.lang.Object",
    STRING: "java.lang.String",
    ARRAY: "java.lang.Object[]",
    HOLDER: "com.example.Holder",
}
FIELDS = {1: "shadow$_klass_", 2: "value", 3: "offset", 4: "count", 5: "items"}


def words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}I", *values)


def record(tag: int, body: bytes) -> bytes:
    return bytes([tag]) + words(0, len(body)) + body


def class_record(id: int, size: int, fields: dict[int, int], statics: bytes = b"\0\0") -> bytes:
    head = b"\x20" + words(id, 0, 0 if id == OBJECT else OBJECT, 0, 0, 0, 0, 0, size) + b"\0\0"
    declared = b"".join(words(name) + bytes([type]) for name, type in fields.items())
    return head + statics + struct.pack(">H", len(fields)) + declared


def build(is_android: bool) -> bytes:
    """A static array that holds the string "est", which is a part of the array "nestbox"."""
    file = (b"JAVA PROFILE 1.0.3\0" if is_android else b"JAVA PROFILE 1.0.1\0") + words(4, 0, 0)
    file += b"".join(
        record(1, words(id) + name.encode()) for id, name in (CLASSES | FIELDS).items()
    )
    file += b"".join(record(2, words(id, id, 0, id)) for id in CLASSES)
    values = words(0x300, 1, 3) + (words(STRING) if is_android else b"")
    heap = class_record(OBJECT, 8, {1: 2} if is_android else {})
    heap += class_record(STRING, 24, {2: 2, 3: 10, 4: 10}) + class_record(ARRAY, 0, {})
    heap += class_record(HOLDER, 8, {}, b"\0\1" + words(5) + b"\2" + words(0x200))
    heap += b"\x22" + words(0x200, 0, 1, ARRAY, 0x280)
    heap += b"\x21" + words(0x280, 0, STRING, len(values)) + values
    heap += b"\x23" + words(0x300, 0, 7) + b"\5" + "nestbox".encode("utf-16-be")
    if not is_android:
        return file + record(0x0C, heap + b"\5" + words(HOLDER))
    heap += b"\xfe" + words(65, 5) + b"\xc3" + words(0x380, 0, 100) + b"\x0a"
    heap += b"".join(bytes([tag]) + words(HOLDER) for tag in range(0x89, 0x8E))
    heap += b"\x8e" + words(HOLDER, 1, 0) + b"\x90" + words(0x380)
    return file + record(0x1C, heap) + record(0x2C, b"")


@pytest.mark.parametrize("is_android", [True, False])
def test_objects_have_their_names_sizes_and_paths(tmp_path: Path, is_android: bool) -> None:
    path = tmp_path / "dialect.hprof"
    path.write_bytes(build(is_android))
    report = json.loads(run("heap", path, "--class", "String", "--json").stdout)
    sizes = {"java.lang.Object[]": 16, "java.lang.String": 24, "char[]": 32}
    sizes |= {"int[]": 416} if is_android else {}
    assert {row["name"]: row["shallow"] for row in report["classes"]} == sizes
    assert report["totals"]["unreachable_objects"] == is_android
    assert ("estimated_sizes" in report) != is_android
    [string] = report["instances"]["largest"]
    assert string["description"] == '"est"'
    assert string["path"]["text"] == "com.example.Holder -> items -> [0] -> String"

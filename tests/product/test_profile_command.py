"""`nestbox profile`: the sums are right, and bad input gets its cause."""

import gzip
import re
from pathlib import Path

import pytest
from harness import ROOT, run, write_script

FOLDED = "main;A.f();C.h(_) 3000\nmain;B.g();C.h(_);C.h(_) 1000\nmain;a\\x3bb 4000\n"
SCRIPT = """
    class Store {
      static fill() {
        var own = List.filled(1e6, 0)
        return make()
      }
      static make() { List.filled(3e6, 0) }
    }
    Store.fill()
"""


def ask(folder: Path, *arguments: str, status: int = 0) -> str:
    result = run("profile", *arguments, cwd=folder, status=status)
    return re.sub(" +", " ", result.stderr if status else result.stdout)


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    (tmp_path / "p.folded").write_text(FOLDED)
    run("--alloc-profile=a.pb.gz", write_script(tmp_path, SCRIPT), cwd=tmp_path)
    return tmp_path


def test_the_table_of_folded_stacks(folder: Path) -> None:
    assert ask(folder, "p.folded", "p.folded", "--top", "2") == (
        "Time profile: 16.00 ms\n\n self total method\n"
        " 8.00 ms 50.0% 8.00 ms 50.0% C.h(_)\n"
        " 8.00 ms 50.0% 8.00 ms 50.0% a;b\n"
        " ... and 3 more\n"
    )


def test_callers(folder: Path) -> None:
    assert ask(folder, "p.folded", "--callers", "h") == (
        "C.h(_): 4.00 ms self, 4.00 ms total, of 8.00 ms\n\n time caller\n"
        " 3.00 ms 37.5% A.f()\n 1.00 ms 12.5% C.h(_)\n 1.00 ms 12.5% B.g()\n"
    )
    callers = ask(folder, "a.pb.gz", "--callers", "List.filled")
    assert re.search(r"% Store.make\(\) main.wren:6\n.*% Store.fill\(\) main.wren:3\n", callers)


def test_a_listing_has_own_and_total_and_outlives_the_script(folder: Path) -> None:
    (folder / "main.wren").write_text("// All gone.\n" * 9)
    listing = ask(folder, "a.pb.gz", "--list", "fill")
    rows = re.findall(r"([\d.]+)% .*? ([\d.]+)% (\d) (.*)", listing)
    assert [(round(float(own)), round(float(total)), *rest) for own, total, *rest in rows] == [
        (25, 25, "3", "var own = List.filled(1e6, 0)"),
        (0, 75, "4", "return make()"),
    ]
    assert re.search(r" 0.0% .* 7[45].\d% main.wren:4 return make\(\)", ask(folder, "a.pb.gz"))


def test_diff(folder: Path) -> None:
    (folder / "new.folded").write_text("main;A.f() 500\nmain;a\\x3bb 4000\nmain;D.k() 1500\n")
    shown = ask(folder, "new.folded", "--diff", "p.folded").splitlines()
    assert shown[0] == "Time profile: 8.00 ms before, 6.00 ms after (-25.0%)"
    assert shown[3] == " 4.00 ms 0 us -4.00 ms -4.00 ms C.h(_)"
    assert " 3.00 ms 500 us -2.50 ms +500 us A.f()" in shown
    assert " 0 us 1.50 ms +1.50 ms +1.50 ms D.k()" in shown


def field(number: int, value: int | bytes) -> bytes:
    """Encodes a protocol buffer's field, if its value or length is under 128."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value


def test_any_sample_types(tmp_path: Path) -> None:
    texts = ["", "count", "bytes", "alloc_objects", "alloc_space"]
    texts += ["inuse_objects", "inuse_space", "f"]
    content = b"".join(field(6, text.encode()) for text in texts)
    content += b"".join(field(1, field(1, 3 + i) + field(2, 1 + i % 2)) for i in range(4))
    content += field(5, field(1, 9) + field(2, 7)) + field(4, field(1, 5) + field(4, field(1, 9)))
    content += field(2, field(1, 5) + field(2, bytes([11, 22, 33, 44])))
    (tmp_path / "p.pb.gz").write_bytes(gzip.compress(content))
    (tmp_path / "default.pb.gz").write_bytes(gzip.compress(content + field(14, 4)))
    assert ask(tmp_path, "p.pb.gz").startswith("inuse_space profile: 44 B\n")
    assert ask(tmp_path, "default.pb.gz").startswith("Allocation profile: 22 B\n")
    assert " 33 100.0% 33 100.0% f\n" in ask(tmp_path, "p.pb.gz", "--sample=inuse_objects")


def test_a_profile_of_the_first_release(tmp_path: Path) -> None:
    table = ask(tmp_path, str(ROOT / "tests/stored/version1.pb.gz"))
    assert re.search(r"% Sequence.contains\(_\)\n", table)
    assert re.search(r" line\n.*% \(stdin\):20\n", table)


def test_a_script_named_profile_still_runs(folder: Path) -> None:
    write_script(folder, 'System.print("mine")', "profile")
    assert run("profile", "p.folded", cwd=folder).stdout == "mine\n"


def test_a_folder_named_profile_does_not_hide_the_command(folder: Path) -> None:
    (folder / "profile").mkdir()
    assert "Time profile" in ask(folder, "p.folded")


def test_bad_input(folder: Path) -> None:
    whole = (folder / "a.pb.gz").read_bytes()
    (folder / "cut.pb.gz").write_bytes(whole[:-9])
    (folder / "flipped.pb.gz").write_bytes(whole[:-6] + bytes([whole[-6] ^ 1]) + whole[-5:])
    (folder / "inner.pb.gz").write_bytes(gzip.compress(gzip.decompress(whole)[:-2]))
    (folder / "empty.pb.gz").write_bytes(b"")
    (folder / "cut.folded").write_text(FOLDED[:-2])
    (folder / "huge.folded").write_text("a 99999999999999999999999\n")
    (folder / "p.prof").write_text("0/0/0\n")
    for arguments, status, cause in [
        ("cut.pb.gz", 65, "cut.pb.gz: the gzip data is cut short"),
        ("flipped.pb.gz", 65, "the gzip data is damaged"),
        ("inner.pb.gz", 65, "a field is cut short, at offset"),
        ("empty.pb.gz", 65, "the table of strings is missing"),
        ("cut.folded", 65, "line 3 is cut short"),
        ("huge.folded", 65, "too big"),
        ("main.wren", 65, "line 1 is not a stack and a weight"),
        ("p.prof", 65, "only .pb.gz and .folded"),
        ("p.folded a.pb.gz", 65, "cannot be added up"),
        ("p.folded --diff a.pb.gz", 65, "cannot compare a profile of alloc_space with one of time"),
        ("missing.folded", 66, "No such file"),
        (".", 66, "Is a directory"),
        ("", 64, "no profile was named"),
        ("p.folded --top 0", 64, "--top needs"),
        ("p.folded --list f", 64, "folded stacks have no lines"),
        ("a.pb.gz --list Store.fil()", 64, "did you mean Store.fill()?"),
        ("a.pb.gz --sample cpu", 64, "it has no cpu, only alloc_objects, alloc_space"),
    ]:
        assert cause in ask(folder, *arguments.split(), status=status)

"""The manual tells the truth: its sessions run, its links lead somewhere, its lists are whole."""

import functools
import re
from pathlib import Path

import pytest
from doc_pages import (
    CHANGES_PAGE,
    PAGES,
    TOUR,
    blocks,
    check_sessions,
    is_repeatable,
    matches,
    page_id,
    prose,
    sessions,
)
from harness import BUILD, ROOT, run, write_script

TOUR_PAGES = sorted(TOUR.glob("*.md"))
CHAPTERS = [page for page in TOUR_PAGES if page.name != "README.md" and page != CHANGES_PAGE]
SESSION_PAGES = [p for p in PAGES if p != CHANGES_PAGE and any(map(is_repeatable, sessions(p)))]
LAYERS = ["base", "gc", "vm", "jit", "hprof", "profiler", "runtime"]


def code_spans(text: str) -> list[str]:
    return re.findall(r"`([^`\n]+)`", text)


def table_rows(text: str) -> list[list[str]]:
    lines = [line for line in text.splitlines() if line.startswith("| ")]
    return [[c.replace("\\|", "|") for c in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


# Sessions


@pytest.mark.parametrize(
    ("quoted", "printed", "is_match"),
    [
        ("a   b\n", " a b\n", True),
        ("a\n", "a\nb\n", False),
        ("a.c\n", "abc\n", False),
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("...\nd\n...\na\n", "a\nd\n", False),
        ("a ... d\n", "a b\nc d\n", False),
        ("~1.5 ms in ~20 samples\n", "3 s in 1,204 samples\n", True),
        ("~1.5 ms\n", "3 MB\n", False),
        ("1.5 ms\n", "3 ms\n", False),
        ("00 ?? at ~0x10\n", "00 7f at 0x7ffe\n", True),
    ],
)
def test_markers(quoted: str, printed: str, is_match: bool) -> None:
    assert matches(quoted, printed) == is_match


@pytest.mark.parametrize("page", SESSION_PAGES, ids=page_id)
def test_sessions_print_what_the_page_says(page: Path, tmp_path: Path) -> None:
    check_sessions(page, BUILD, tmp_path)


# Links


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_relative_links_resolve(page: Path) -> None:
    text = re.sub(r"`[^`\n]+`", "", prose(page))
    links = re.findall(r'(?:\]\(|\b(?:src|href)=")([^)"\s]+)', text)
    relative = [link for link in links if not re.match(r"\w+:", link)]
    assert [link for link in relative if not leads_somewhere(page, link)] == []


# The tour


@functools.cache
def words_in_source() -> set[str]:
    found = [path for layer in LAYERS for path in (ROOT / layer).rglob("*") if path.is_file()]
    files = [path for path in found if "node_modules" not in path.parts]
    files += ROOT.glob("examples/tour/*")
    return words("\n".join(path.read_text() for path in files))


@pytest.mark.parametrize("page", TOUR_PAGES, ids=page_id)
def test_the_tour_names_real_files_and_functions(page: Path) -> None:
    ours = re.sub(r"(?ms)^## In ART and HotSpot.*?(?=^## )", "", prose(page))
    spans = code_spans(ours)
    paths = [span for span in spans if re.fullmatch(r"[a-z]+/[\w/.-]*", span)]
    assert [path for path in paths if not (ROOT / path).exists()] == []
    names = {span for span in spans if re.fullmatch(r"[A-Za-z]+(_[A-Za-z0-9]+)+", span)}
    assert names - words_in_source() == set()


@pytest.mark.parametrize("page", CHAPTERS, ids=page_id)
def test_a_reading_list_points_into_the_right_files(page: Path) -> None:
    _, *rows = table_rows(prose(page).split("## Read\n")[1].split("\n## ")[0])
    assert rows
    for file, names, _ in rows:
        source = (ROOT / code_spans(file)[0]).read_text()
        assert set(code_spans(names)) - words(re.sub(r"//.*", "", source)) == set(), file


@pytest.mark.parametrize("page", [*CHAPTERS, CHANGES_PAGE], ids=page_id)
def test_a_chapter_quotes_its_examples_and_runs_them(page: Path) -> None:
    assert sessions(page) and all(map(is_repeatable, sessions(page)))
    examples = [path.read_text() for path in ROOT.glob("examples/tour/*")]
    for excerpt in blocks(page, "wren") + blocks(page, "diff"):
        assert any(excerpt in example for example in examples), excerpt


# The references


def test_the_opcode_table_is_current() -> None:
    current = (BUILD / "share/opcodes.md").read_text()
    assert (ROOT / "docs/opcodes.md").read_text() == current, "run `make opcode-table`"


def test_operand_sizes_add_up_to_instruction_sizes() -> None:
    rows = table_rows((ROOT / "docs/opcodes.md").read_text())
    sizes = {row[0].strip(): int(row[1]) for row in rows if row[1].strip().isdigit()}
    instructions = [row for row in rows if row[2].strip().isdigit()]
    assert len(instructions) == (ROOT / "vm/opcodes.def").read_text().count("\nOPCODE(")
    for opcode, operands, size, _ in instructions:
        assert 2 + sum(sizes[kind] for kind in re.findall(r"(\w+) `", operands)) == int(size), (
            opcode
        )


@pytest.mark.parametrize(
    "example", blocks(ROOT / "docs/wren.md", "wren"), ids=lambda source: source.split("\n")[0]
)
def test_the_introduction_to_wren(example: str, tmp_path: Path) -> None:
    expected = re.findall(r"//> (.*)", example)
    assert expected
    assert run(write_script(tmp_path, example)).stdout.splitlines() == expected


Method = tuple[str, str]  # A class, and a signature such as "static filled(_,_)".


def signature(declaration: str) -> str:
    """Turn `[index]=(value)` into `[_]=(_)`."""
    return re.sub(r"(?<=[(\[,]) ?\w+", "_", declaration)


def methods_in_c() -> set[Method]:
    source = "\n".join(path.read_text() for path in ROOT.glob("vm/core/*.c"))
    owners = {t: name for name, t in re.findall(r'"(\w+)", (?:\.methods = )?(\w+_METHODS)', source)}
    # core.c ties the root classes together itself, and gives Fn a `call` for each arity.
    owners |= {"OBJECT_METHODS": "Object", "OBJECT_STATIC_METHODS": "Object"}
    owners |= {"CLASS_METHODS": "Class"}
    return {("Fn", "call()"), ("Fn", "call(_)")} | {
        (owners[table], method)
        for table, body in re.findall(r"(?s)NativeMethod (\w+)\[\] = \{(.*?)END_OF_METHODS", source)
        for method in re.findall(r'\("([^"]+)"', body)
    }


def classes_in_wren() -> list[tuple[str, str, str]]:
    """Return each class's name, superclass and body."""
    source = "\n".join(path.read_text() for path in ROOT.glob("vm/core/*.wren"))
    return re.findall(r"(?ms)^(?:foreign )?class (\w+)(?: is (\w+))? \{(\}|.*?^\})", source)


def public_methods() -> set[Method]:
    methods = methods_in_c() | {
        (name, ("static " if modifier else "") + signature(declaration))
        for name, _, body in classes_in_wren()
        for modifier, declaration in re.findall(r"(?m)^  (static |construct )?([^ /}].*?) \{", body)
    }
    return {method for method in methods if not re.search(r"[a-z]_", method[1])}


def documented_methods() -> set[Method]:
    """A row's first cell lists methods of the classes in its heading, or `Class.static`."""
    methods = set()
    for section in prose(ROOT / "docs/core-library.md").split("\n## ")[1:]:
        classes = re.findall(r"[A-Z]\w+", section.split("\n")[0])
        for span in (span for row in table_rows(section) for span in code_spans(row[0])):
            if static := re.fullmatch(r"([A-Z]\w+)\.(.*)", span):
                methods.add((static[1], "static " + signature(static[2])))
            else:
                methods |= {(name, signature(span)) for name in classes}
    return methods


def test_the_core_library_lists_every_public_method() -> None:
    public, documented = public_methods(), documented_methods()
    superclasses = {name: superclass for name, superclass, _ in classes_in_wren()}
    missing = {
        (name, method)
        for name, method in public
        if not any((c, method) in documented for c in (name, superclasses.get(name), "Object"))
    }
    assert missing == set()
    # Sequence leaves these two to its subclasses.
    assert documented - public == {("Sequence", "iterate(_)"), ("Sequence", "iteratorValue(_)")}

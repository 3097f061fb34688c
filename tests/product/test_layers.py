"""The rules of the layout: includes point down, names are unique, and only gc/ knows Boehm."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import PurePath

import pytest
from harness import ROOT

MAY_INCLUDE = {
    "base": {"base"},
    "gc": {"base", "gc"},
    "vm": {"base", "gc", "vm"},
    "jit": {"base", "gc", "vm", "jit"},
    "hprof": {"base", "gc", "vm", "hprof"},
    "profiler": {"base", "gc", "vm", "profiler"},
    "runtime": {"base", "gc", "vm", "jit", "hprof", "profiler", "runtime"},
}


def sources(layer: str) -> dict[str, str]:
    paths = [path for path in (ROOT / layer).rglob("*") if path.suffix in {".c", ".h", ".def"}]
    assert paths
    return {str(path.relative_to(ROOT)): path.read_text() for path in paths}


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_includes_point_down(layer: str) -> None:
    upwards = [
        f"{name} includes {folder}/"
        for name, text in sources(layer).items()
        for folder in re.findall(r'^#include "([^/"]+)/', text, re.M)
        if folder not in MAY_INCLUDE[layer]
    ]
    assert upwards == []


@pytest.mark.parametrize("layer", [layer for layer in MAY_INCLUDE if layer != "gc"])
def test_only_gc_knows_boehm(layer: str) -> None:
    boehm = re.compile(r'#include (<gc[./]|"gc/boehm/)|\bGC_[a-z_]+\(')
    assert [name for name, text in sources(layer).items() if boehm.search(text)] == []


LINUX_ONLY = re.compile(
    r"#include <(linux/|sys/(epoll|eventfd|prctl|sendfile|signalfd|syscall|timerfd|xattr)\.h)"
    r"|\b(gettid|tgkill|memfd_create|mremap|dlinfo|sched_[gs]etaffinity|\w+_np)\("
    r"|\b(SO_PEERCRED|F_SETPIPE_SZ|MADV_HUGEPAGE|SCHED_BATCH|O_PATH)\b"
    r'|"/(proc|sys)\b'
)


def test_what_only_linux_has_is_where_the_porting_guide_says() -> None:
    files = {name: text for layer in MAY_INCLUDE for name, text in sources(layer).items()}
    found = {name for name, text in files.items() if LINUX_ONLY.search(text)}
    guide = (ROOT / "docs/porting.md").read_text()
    assert found == {f"{stem}.c" for stem in re.findall(r"^\| `([\w/]+)\.h`", guide, re.M)}


def folder_includes(layer: str) -> dict[str, set[str]]:
    """For each folder of a layer, and the layer's loose files, the others that it includes."""
    graph: dict[str, set[str]] = defaultdict(set)
    for name, text in sources(layer).items():
        folder = str(PurePath(name).parent)
        headers = re.findall(rf'^#include "({layer}/[^"]+)"', text, re.M)
        graph[folder] |= {str(PurePath(header).parent) for header in headers} - {folder}
    return graph


@pytest.mark.parametrize("layer", ["hprof", "profiler", "runtime"])
def test_a_layers_folders_form_no_cycle(layer: str) -> None:
    graph = folder_includes(layer)
    assert any(graph.values())
    TopologicalSorter(graph).prepare()  # Raises an error that names the cycle.


def test_the_kernel_includes_no_subsystem_and_no_subsystem_includes_the_top() -> None:
    graph = folder_includes("runtime")
    assert graph["runtime/kernel"] == set()
    assert [name for name, used in graph.items() if used & {"runtime", "runtime/cli"}] == []


def test_the_runtime_has_at_most_ten_loose_files() -> None:
    assert len([path for path in (ROOT / "runtime").iterdir() if path.is_file()]) <= 10


DEFINITIONS = [
    r"^\} (\w+);",
    r"^typedef (?!struct \w+ \w+;)[^;{]*?(\w+)(?:\([^;]*\))?;",
    r"^struct (\w+) \{",
    r"^#define (?!SUBSYSTEM\b)(\w+)",
    r"^(?!typedef|#)\w[^;{(=\n]*?\b([a-z]\w+)\(",
]


def names_defined_in(header: str) -> set[str]:
    """Types, macros, functions and enumerators."""
    code = re.sub(r"//.*", "", header)
    names = {name for pattern in DEFINITIONS for name in re.findall(pattern, code, re.M)}
    for body in re.findall(r"\benum(?: \w+)? \{(.*?)\}", code, re.S):
        names |= set(re.findall(r"(?:^|,)\s*([A-Z]\w+)\s*(?=[=,]|$)", body))
    return names


def test_no_two_headers_define_one_name() -> None:
    homes: dict[str, list[str]] = defaultdict(list)
    for layer in MAY_INCLUDE:
        for name, text in sources(layer).items():
            for defined in names_defined_in(text) if name.endswith(".h") else ():
                homes[defined].append(name)
    assert {"Place", "EventHandler", "EVENT_SPAN", "SEND_EVENT", "daemon_wake"} <= homes.keys()
    assert {name: headers for name, headers in homes.items() if len(headers) > 1} == {}

"""Installs from the tarball, the Debian package and a clone, each into a scratch prefix.

The build trees are removed before anything installed is used. This takes two full builds.
"""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import ROOT, Argument, run_command, write_script
from terminal import Terminal

BUILD_TIMEOUT_S = 1800.0

SCRIPT = """
    class Egg {
      construct new() {}
      static hatch() {
        for (i in 1..5e7) {}
      }
    }
    import "random"
    import "io"
    import "ffi"
    var Eggs = (1..123).map {|i| Egg.new() }.toList
    Egg.hatch()
"""

HOST = """
    #include <nestbox.h>
    #include <stdio.h>
    #include <wren.h>

    static void print(WrenVM *vm, const char *text) { fputs(text, stdout); }

    int main(void) {
      WrenConfiguration configuration;
      wrenInitConfiguration(&configuration);
      configuration.writeFn = print;
      WrenVM *vm = wrenNewVM(&configuration);
      WrenInterpretResult result = wrenInterpret(vm, "main", "System.print(6 * 7)");
      wrenFreeVM(vm);
      return result;
    }
"""


def make(tree: Path, *arguments: Argument, path: str = os.environ["PATH"]) -> None:
    """With none of the settings of the make that may be running these tests."""
    command = ["env", "-u", "MAKEFLAGS", "-u", "VARIANT", "-u", "BUILD", "-u", "DESTDIR", "make"]
    run_command(
        [*command, "-sj2", *arguments], cwd=tree, env={"PATH": path}, timeout=BUILD_TIMEOUT_S
    )


def files_in(folder: Path) -> set[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {str(path.relative_to(folder)) for path in found}


@dataclass
class Installed:
    prefixes: dict[str, Path]
    package: Path
    staged: set[str]
    left_by_uninstall: set[str]
    tarballs: list[set[str]]


def list_tarball(folder: Path) -> set[str]:
    (tarball,) = folder.glob("nestbox-*.tar.gz")
    return set(run_command(["tar", "-tzf", tarball]).stdout.splitlines())


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Installed:
    top = tmp_path_factory.mktemp("install")
    prefixes = {"tarball": top / "my prefix", "clone": top / "local", "package": top / "root/usr"}

    no_git = write_script(top, "#!/bin/sh\nexit 1\n", "no-git/git")
    no_git.chmod(0o755)
    path = f"{no_git.parent}:{os.environ['PATH']}"

    make(ROOT, "dist", f"BUILD={top / 'dist'}")
    run_command(["tar", "-xzf", *(top / "dist").glob("*.tar.gz")], cwd=top)
    (tree,) = top.glob("nestbox-*")
    make(tree, "install", f"PREFIX={prefixes['tarball']}", path=path)
    make(tree, "deb", "dist", path=path)
    tarballs = [list_tarball(top / "dist"), list_tarball(tree / "build")]
    (built,) = (tree / "build").glob("*.deb")
    package = built.rename(top / built.name)
    run_command(["dpkg", "-x", package, top / "root"])

    stage = top / "stage"
    write_script(stage, "", "opt/wren/include/nestbox/mine.h")
    make(tree, "install", f"DESTDIR={stage}", "PREFIX=/opt/wren")
    staged = files_in(stage)
    make(tree, "uninstall", f"DESTDIR={stage}", "PREFIX=/opt/wren")
    shutil.rmtree(tree)

    run_command(["git", "clone", "-q", ROOT.as_uri(), tree])
    make(tree, "install", f"PREFIX={prefixes['clone']}")
    shutil.rmtree(tree)
    return Installed(prefixes, package, staged, files_in(stage), tarballs)


SOURCES = pytest.mark.parametrize("source", ["tarball", "package", "clone"])


@SOURCES
def test_profiles_and_dumps_a_script(installed: Installed, source: str, tmp_path: Path) -> None:
    nestbox = installed.prefixes[source] / "bin/nestbox"
    flags = ["--profile=p.folded", "--heap-dump=h.hprof", "--report=r.html"]
    run_command([nestbox, *flags, write_script(tmp_path, SCRIPT)], cwd=tmp_path)
    assert "main.(script);Egg.hatch()" in (tmp_path / "p.folded").read_text()
    assert "Egg.hatch()" in (tmp_path / "r.html").read_text()
    classes = run_command([nestbox, "heap", "--top=1000", tmp_path / "h.hprof"]).stdout
    assert any({"123", "main.Egg"} <= set(line.split()) for line in classes.splitlines()), classes


@SOURCES
@pytest.mark.parametrize("linking", ["shared", "static", "all-static"])
def test_host_builds_through_pkg_config(
    installed: Installed, source: str, linking: str, tmp_path: Path
) -> None:
    is_static = linking != "shared"
    prefix = installed.prefixes[source]
    (description,) = prefix.rglob("nestbox.pc")
    query = ["pkg-config", "--cflags", "--libs", "nestbox", *["--static"] * is_static]
    if source == "package":  # It was made for /usr.
        query.append(f"--define-variable=prefix={prefix}")
    flags = run_command(query, env={"PKG_CONFIG_PATH": str(description.parent)}).stdout
    if is_static:
        flags = flags.replace("-lnestbox", "-l:libnestbox.a")
    if linking == "all-static":
        flags += " -static"
    host = tmp_path / "host"
    run_command(["cc", write_script(tmp_path, HOST, "host.c"), *shlex.split(flags), "-o", host])
    assert ("[libnestbox.so.0]" in run_command(["readelf", "-d", host]).stdout) != is_static
    assert run_command([host], env={"LD_LIBRARY_PATH": str(description.parent.parent)}).stdout == (
        "42\n"
    )


def test_uninstall_removes_what_was_staged_and_no_more(installed: Installed) -> None:
    mine = {"opt/wren/include/nestbox/mine.h"}
    expected = {f"opt/wren/{name}" for name in files_in(installed.prefixes["tarball"])}
    assert installed.staged == expected | mine
    assert installed.left_by_uninstall == mine


def test_tarball_makes_the_same_tarball(installed: Installed) -> None:
    assert installed.tarballs[0] == installed.tarballs[1]


def test_package_names_its_dependencies(installed: Installed) -> None:
    depends = run_command(["dpkg-deb", "--field", installed.package, "Depends"]).stdout
    assert all(name in depends for name in ["libc6", "libgc", "libffi", "zlib"])
    assert "libedit" not in depends


def test_man_page_is_well_formed_and_has_every_option(installed: Installed) -> None:
    prefix = installed.prefixes["clone"]
    page = prefix / "share/man/man1/nestbox.1"
    shown = run_command(["groff", "-ww", "-man", "-Tascii", "-P-cbou", page])
    assert shown.stderr == ""
    usage = run_command([prefix / "bin/nestbox", "--help"]).stdout
    options = re.findall(r"^  (-\S.*?)(?:  |$)", usage, re.MULTILINE)
    assert len(options) > 20 and [name for name in options if name not in shown.stdout] == []


COMPLETIONS = [
    ("--heap-dump-s", "--heap-dump-snapshot"),
    ("--profile-mode=w", "--profile-mode=wall"),
    ("--record=fli", "--record=flight.jfr"),
    ("--gc-stress spa", "--gc-stress sparrow.wren"),
    ("hea", "heap"),
    ("heap fli", "heap flight.jfr"),
]


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    (tmp_path / "sparrow.wren").touch()
    (tmp_path / "flight.jfr").touch()
    return tmp_path


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_shell_completes(installed: Installed, shell: str, folder: Path) -> None:
    share = installed.prefixes["clone"] / "share"
    command, setup = {
        "bash": (["bash", "--norc"], f". {share}/bash-completion/completions/nestbox"),
        "zsh": (
            ["zsh", "-f"],
            f"fpath+={share}/zsh/site-functions; autoload compinit; compinit -uD",
        ),
    }[shell]
    with Terminal(command, cwd=folder, env={"HOME": str(folder), "PS1": "$ "}) as terminal:
        terminal.wait_for_line("$")
        terminal.type(f"{setup}; PS1='ready '\r")
        for typed, completed in COMPLETIONS:
            terminal.wait_for_line("ready")
            terminal.type(f"nestbox {typed}\t")
            terminal.wait_for_line(f"ready nestbox {completed}")
            terminal.type("\x15")


@pytest.mark.parametrize(("typed", "completed"), COMPLETIONS)
def test_fish_completes(installed: Installed, typed: str, completed: str, folder: Path) -> None:
    file = installed.prefixes["clone"] / "share/fish/vendor_completions.d/nestbox.fish"
    code = f"source {file}; complete -C 'nestbox {typed}'"
    offered = run_command(
        ["fish", "--no-config", "-c", code], cwd=folder, env={"HOME": str(folder)}
    )
    assert offered.stdout.split()[0] == completed.split()[-1]

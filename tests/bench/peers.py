"""The VMs that can run a program, and which of its files each one takes."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .measure import BenchError, Command

PEER_NAMES = ["libwren", "lua", "luajit-joff", "luajit", "node"]
WREN = (".wren",)
LUA = (".lua",)
LUAJIT = (".luajit.lua", ".lua")  # It needs a file of its own where Lua 5.4 has newer operators.
JAVASCRIPT = (".js",)


@dataclass(frozen=True)
class Vm:
    name: str
    words: Sequence[str | Path]
    suffixes: Sequence[str] = WREN  # In order of preference.

    @staticmethod
    def find(name: str, words: Sequence[str | Path], suffixes: Sequence[str] = WREN) -> "Vm":
        program = str(words[0].resolve()) if isinstance(words[0], Path) else words[0]
        found = shutil.which(program)
        if found is None:
            raise BenchError(f"{name} needs {program}; install or build it, or see --peers")
        return Vm(name, [found, *words[1:]], suffixes)

    @property
    def runs_wren(self) -> bool:
        return self.suffixes == WREN

    def with_flag(self, flag: str) -> "Vm":
        return Vm(f"`{flag}`", [*self.words, flag], self.suffixes)

    def command(self, script: Path, expected: Sequence[str] | None, *flags: str) -> Command:
        """The command that runs the Wren file `script`, or its twin in this VM's language."""
        for suffix in self.suffixes:
            if (source := script.with_suffix(suffix)).exists():
                return Command([*self.words, *flags, source], expected)
        raise BenchError(f"{script} has no version for {self.name}")


def find_peers(names: Sequence[str], build: Path, baseline: Path | None) -> list[Vm]:
    known = {
        "libwren": Vm("libwren", [build / "bench/libwren_host"]),
        "lua": Vm("Lua 5.4", ["lua5.4"], LUA),
        "luajit-joff": Vm("luajit -joff", ["luajit", "-joff"], LUAJIT),
        "luajit": Vm("LuaJIT", ["luajit"], LUAJIT),
        "node": Vm("Node.js", ["node"], JAVASCRIPT),
    }
    chosen = [known[name] for name in names] + ([Vm("baseline", [baseline])] if baseline else [])
    return [Vm.find(vm.name, vm.words, vm.suffixes) for vm in chosen]

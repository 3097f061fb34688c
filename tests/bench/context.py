"""What a section is given: the VMs, the stopwatch, and what the user chose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .measure import Command, Series, Stopwatch
from .peers import JAVASCRIPT, Vm

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
KERNELS = HERE / "kernels"


@dataclass(frozen=True)
class Bench:
    nestbox: Vm
    peers: Sequence[Vm]
    stopwatch: Stopwatch
    runs: int
    only: Sequence[str]  # The names of the scripts to run; empty for all.
    outside: Path | None
    build: Path
    scratch: Path  # Removed at the end.

    def wants(self, name: str) -> bool:
        return not self.only or name in self.only

    @property
    def wren_and_lua_peers(self) -> list[Vm]:
        """Only the kernels are written in JavaScript too."""
        return [peer for peer in self.peers if peer.suffixes != JAVASCRIPT]

    def scripts(self, folder: Path) -> list[Path]:
        """The Wren scripts in `folder` that the user chose."""
        return [path for path in sorted(folder.resolve().glob("*.wren")) if self.wants(path.stem)]

    def compare(self, commands: Sequence[Command]) -> list[Series]:
        """Run the commands in interleaved rounds, and return a series for each."""
        return self.stopwatch.interleave(commands, self.runs)

"""What the compiler to machine code makes of our programs."""

from ..context import PROGRAMS, Bench
from ..figures import Table
from ..race import race_compilers

TITLE = "The compiler: programs"
ORDER = 31


def run(bench: Bench) -> Table:
    return race_compilers(bench, bench.wren_and_lua_peers, bench.scripts(PROGRAMS))

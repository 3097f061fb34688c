"""Numeric kernels, each written in Wren, Lua and JavaScript."""

from ..context import KERNELS, Bench
from ..figures import Table
from ..race import race_compilers

TITLE = "The compiler: numeric kernels"
ORDER = 32


def run(bench: Bench) -> Table:
    return race_compilers(bench, bench.peers, bench.scripts(KERNELS))

"""Our own programs, each written in Wren and in Lua."""

from ..context import PROGRAMS, Bench
from ..figures import Table
from ..measure import expected_output
from ..race import race

TITLE = "Programs"
ORDER = 10


def run(bench: Bench) -> Table:
    scripts = bench.scripts(PROGRAMS)
    return race(bench, bench.wren_and_lua_peers, {path: expected_output(path) for path in scripts})

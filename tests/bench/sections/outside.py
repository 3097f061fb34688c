"""Other people's Wren scripts, from --scripts. The VMs must agree on what they print."""

import re
from pathlib import Path

from ..context import Bench
from ..figures import Table
from ..race import race

TITLE = "Outside scripts"
ORDER = 20


def needs_a_host(script: Path) -> bool:
    return re.search(rb"^\s*foreign\s", script.read_bytes(), re.MULTILINE) is not None


def run(bench: Bench) -> Table:
    scripts = bench.scripts(bench.outside) if bench.outside else []
    left_out = [script for script in scripts if needs_a_host(script)]
    peers = [peer for peer in bench.peers if peer.runs_wren]
    peers.append(bench.nestbox.with_flag("--jit=off"))
    table = race(bench, peers, {script: None for script in scripts if script not in left_out})
    if left_out:
        names = ", ".join(script.stem for script in left_out)
        table.caption += f" Left out, since they need foreign methods: {names}."
    return table

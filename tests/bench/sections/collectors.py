"""The concurrent collector against Boehm's, and what its barriers cost under Boehm's."""

from ..context import PROGRAMS, Bench
from ..figures import Ratio, Table, geometric_mean, megabytes, milliseconds
from ..measure import expected_output
from ..peers import Vm
from .outside import needs_a_host

TITLE = "The collectors: throughput"
ORDER = 45


def run(bench: Bench) -> Table:
    table = Table(
        ["Program", "Boehm", "Concurrent", "Barriers", "Peak, Boehm", "Peak, concurrent"],
        "The concurrent collector's time over Boehm's, and Boehm's over that of a build with no "
        "barriers: below 1 is faster.",
    )
    bare = Vm.find("no barriers", [bench.build / "no-barriers/nestbox"])
    ratios = []
    for script in bench.scripts(PROGRAMS):
        expected = expected_output(script)
        boehm, concurrent, without = bench.compare(
            [
                bench.nestbox.command(script, expected, "--gc=boehm"),
                bench.nestbox.command(script, expected, "--gc=concurrent"),
                bare.command(script, expected, "--gc=boehm"),
            ]
        )
        ratios.append([Ratio.of(concurrent, boehm), Ratio.of(boehm, without)])
        peaks = megabytes(boehm), megabytes(concurrent)
        table.rows.append([script.stem, milliseconds(boehm), *map(str, ratios[-1]), *peaks])
    if len(ratios) > 1:
        columns = zip(*ratios, strict=True)
        table.rows.append(["**Geometric mean**", "", *map(geometric_mean, columns)])
    for script in bench.scripts(bench.outside) if bench.outside else []:
        for peer in (peer for peer in bench.peers if peer.runs_wren and not needs_a_host(script)):
            commands = (
                bench.nestbox.command(script, None, "--gc=concurrent"),
                peer.command(script, None),
            )
            ratio = Ratio.of(*bench.compare(commands))
            table.rows.append([f"{script.stem}, over {peer.name}", "", str(ratio)])
    return table

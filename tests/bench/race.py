"""The table that sets nestbox against its peers, a script to a row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from .context import Bench
from .figures import Ratio, Table, geometric_mean, megabytes, milliseconds
from .measure import expected_output
from .peers import Vm


def race_compilers(bench: Bench, peers: Sequence[Vm], scripts: Sequence[Path]) -> Table:
    """Sets our compiler against the peers' own, and against our interpreter."""
    rivals = [peer for peer in peers if peer.name in ("LuaJIT", "Node.js", "baseline")]
    return race(
        replace(bench, nestbox=replace(bench.nestbox.with_flag("--jit=on"), name="nestbox")),
        [*rivals, bench.nestbox.with_flag("--jit=off")],
        {script: expected_output(script) for script in scripts},
    )


def race(bench: Bench, peers: Sequence[Vm], scripts: Mapping[Path, list[str] | None]) -> Table:
    """`scripts` gives each one's right output, or None if the VMs need only agree."""
    vms = [bench.nestbox, *peers]
    table = Table(
        ["Program", "nestbox", *(peer.name for peer in peers)]
        + [f"Peak, {vm.name}" for vm in vms if vm.runs_wren],
        "A peer's time divided by nestbox's: above 1, nestbox is faster.",
    )
    all_ratios = []
    for script, expected in scripts.items():
        results = bench.compare([vm.command(script, expected) for vm in vms])
        ours, *theirs = results
        ratios = [Ratio.of(series, ours) for series in theirs]
        peaks = [megabytes(series) for vm, series in zip(vms, results, strict=True) if vm.runs_wren]
        table.rows.append([script.stem, milliseconds(ours), *map(str, ratios), *peaks])
        all_ratios.append(ratios)
    if peers and len(all_ratios) > 1:
        columns = zip(*all_ratios, strict=True)
        table.rows.append(["**Geometric mean**", "", *map(geometric_mean, columns)])
    return table

"""What it costs to start, run one line and stop."""

from ..context import Bench
from ..figures import Ratio, Table, megabytes, milliseconds

TITLE = "Start-up"
ORDER = 30

# A run takes about a millisecond, so it is both noisy and cheap to repeat.
ROUNDS_PER_RUN = 20


def run(bench: Bench) -> Table:
    rounds = bench.runs * ROUNDS_PER_RUN
    table = Table(
        ["VM", "Time", "nestbox / VM", "Peak"],
        f"A one-line script, in {rounds} rounds: below 1, nestbox is faster.",
    )
    if not bench.wants("startup"):
        return table
    script = bench.scratch / "startup.wren"
    script.write_text('System.print("ready")\n')
    script.with_suffix(".lua").write_text('print("ready")\n')
    vms = [bench.nestbox, *bench.wren_and_lua_peers]
    results = bench.stopwatch.interleave([vm.command(script, ["ready"]) for vm in vms], rounds)
    for vm, series in zip(vms, results, strict=True):
        ratio = "" if vm is bench.nestbox else str(Ratio.of(results[0], series))
        table.rows.append([vm.name, milliseconds(series), ratio, megabytes(series)])
    return table

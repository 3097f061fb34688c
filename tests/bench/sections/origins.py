"""What sampling allocations, following the samples and dumping the heap's peak each cost."""

from ..context import PROGRAMS, Bench
from ..figures import Ratio, Table, geometric_mean, milliseconds
from ..measure import expected_output

TITLE = "Following objects, and the heap's peak"
ORDER = 51


def run(bench: Bench) -> Table:
    table = Table(
        ["Program", "Plain", "`--alloc-profile`", "Following", "`--heap-dump-at=peak`"],
        "The time with the option divided by the time without. Following is `--alloc-profile` "
        "divided by the same with `--heap-origins=off`.",
    )
    profile = f"--alloc-profile={bench.scratch / 'allocations.pb.gz'}"
    peak = [f"--heap-dump={bench.scratch / 'peak.hprof'}", "--heap-dump-at=peak"]
    all_ratios = []
    for script in bench.scripts(PROGRAMS):
        expected = expected_output(script)
        plain, followed, unfollowed, peaked = bench.compare(
            [
                bench.nestbox.command(script, expected, *flags)
                for flags in (list[str](), [profile], [profile, "--heap-origins=off"], peak)
            ]
        )
        ratios = [
            Ratio.of(followed, plain),
            Ratio.of(followed, unfollowed),
            Ratio.of(peaked, plain),
        ]
        table.rows.append([script.stem, milliseconds(plain), *map(str, ratios)])
        all_ratios.append(ratios)
    if len(all_ratios) > 1:
        columns = zip(*all_ratios, strict=True)
        table.rows.append(["**Geometric mean**", "", *map(geometric_mean, columns)])
    return table

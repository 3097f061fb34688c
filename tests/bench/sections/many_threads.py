"""What the sampler adds to starting many threads."""

from ..context import Bench
from ..figures import Ratio, Table, milliseconds

TITLE = "The sampler: 2,000 threads"
ORDER = 53

CASES = {
    "All alive at once": 'for (i in 1..2000) Thread.daemon("idle") { Thread.sleep(1e6) }',
    "One after another": "for (i in 1..2000) Thread.start { i }.join()",
}


def run(bench: Bench) -> Table:
    table = Table(
        ["Threads", "Plain", "`--profile`", "With `--profile-mode=wall`"],
        "Starting and ending them. Times with a profile are divided by those without.",
    )
    script = bench.scratch / "threads.wren"
    profile = f"--profile={bench.scratch / 'threads.folded'}"
    variants: list[list[str]] = [[], [profile], [profile, "--profile-mode=wall"]]
    for title, loop in CASES.items():
        script.write_text(f'import "thread" for Thread\n{loop}\nSystem.print(true)\n')
        plain, *profiled = bench.compare(
            [bench.nestbox.command(script, ["true"], *flags) for flags in variants]
        )
        ratios = [str(Ratio.of(series, plain)) for series in profiled]
        table.rows.append([title, milliseconds(plain), *ratios])
    return table

"""Whether a script that ends before compiling can pay is the worse for it."""

from ..context import HERE, KERNELS, PROGRAMS, Bench
from ..figures import Ratio, Table, geometric_mean, milliseconds
from ..measure import BenchError

TITLE = "The compiler: short scripts"
ORDER = 33

ROUNDS_PER_RUN = 10

# Programs whose work is cut down to a few sizes around that at which code becomes hot. Each has
# the text to replace, and what takes its place.
CUTS = [
    (KERNELS / "digits.wren", "1..2000000", ["1..100", "1..1000", "1..10000"]),
    (KERNELS / "nbody.wren", "1..400000", ["1..30", "1..600", "1..6000"]),
    (KERNELS / "multiply.wren", "40001", ["501", "4001"]),
    (PROGRAMS / "sieve.wren", "1500000", ["1500", "15000"]),
]
# Whole scripts, in which little or nothing is hot.
WHOLE = [HERE.parent.parent / "examples/tour" / name for name in ("closures.wren", "values.wren")]
# A loop that leaves compiled code at every turn.
ERRORS = 'for (i in 1..100000) Fiber.new { Fiber.abort("no") }.try()\n'


def short_scripts(bench: Bench) -> dict[str, str]:
    sources = {"startup": 'System.print("ready")\n', "errors": ERRORS}
    sources |= {script.stem: script.read_text() for script in WHOLE}
    for script, whole, parts in CUTS:
        source = script.read_text()
        if whole not in source:
            raise BenchError(f"{script} no longer has {whole}")
        sources |= {f"{script.stem} {part}": source.replace(whole, part) for part in parts}
    return {name: source for name, source in sources.items() if bench.wants(name.split()[0])}


def run(bench: Bench) -> Table:
    rounds = bench.runs * ROUNDS_PER_RUN
    table = Table(
        ["Script", "`--jit=off`", "`--jit=on`", "And `--jit-profile`"],
        f"The time with the compiler divided by the time without, in {rounds} rounds.",
    )
    script = bench.scratch / "short.wren"
    profile = bench.scratch / "short.jit"
    ratios = []
    for name, source in short_scripts(bench).items():
        script.write_text(source)
        profile.unlink(missing_ok=True)
        commands = [bench.nestbox.command(script, None, f"--jit={mode}") for mode in ("off", "on")]
        commands.append(bench.nestbox.command(script, None, "--jit=on", f"--jit-profile={profile}"))
        interpreted, *compiled = bench.stopwatch.interleave(commands, rounds)
        ratios.append([Ratio.of(series, interpreted) for series in compiled])
        table.rows.append([name, milliseconds(interpreted), *map(str, ratios[-1])])
    if len(ratios) > 1:
        columns = zip(*ratios, strict=True)
        table.rows.append(["**Geometric mean**", "", *map(geometric_mean, columns)])
    return table

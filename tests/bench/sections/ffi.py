"""What a call through the `ffi` module costs under each collector."""

from ..context import Bench
from ..figures import Ratio, Table, nanoseconds
from ..measure import Command

TITLE = "FFI"
ORDER = 36

COUNT = 1_000_000

# The function, its signature, and a use of it that gives 1.
CASES = [
    ("abs", "int(int)", "f.call(-1)"),
    ("ldexp", "double(double, int)", "f.call(0.25, 2)"),
    ("strlen", "size_t(const char*)", 'f.call("x")'),
    ("div", "{int, int}(int, int)", "f.call(7, 6)[0]"),
]

SCRIPT = """import "ffi" for Library
Fn.new {{|f|
  var sum = 0
  for (i in 1..{count}) sum = sum + {use}
  System.print(sum)
}}.call(Library.process.function("{name}", "{signature}"))
"""


def run(bench: Bench) -> Table:
    vms = {gc: [*bench.nestbox.words, f"--gc={gc}"] for gc in ("concurrent", "boehm")}
    vms |= {peer.name: [*peer.words] for peer in bench.peers if peer.name == "baseline"}
    table = Table(
        ["Function", *vms, *(f"{name} / concurrent" for name in list(vms)[1:])],
        "The time for one call, with its loop.",
    )
    for name, signature, use in CASES:
        if not bench.wants(name):
            continue
        script = bench.scratch / f"{name}.wren"
        script.write_text(SCRIPT.format(count=COUNT, name=name, signature=signature, use=use))
        results = bench.compare([Command([*vm, script], [str(COUNT)]) for vm in vms.values()])
        ratios = [str(Ratio.of(other, results[0])) for other in results[1:]]
        times = [nanoseconds(series, COUNT) for series in results]
        table.rows.append([f"`{name}`: `{signature}`", *times, *ratios])
    return table

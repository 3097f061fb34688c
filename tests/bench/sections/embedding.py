"""Calls between C and Wren: one host, built against each shared library."""

from pathlib import Path

from ..context import Bench
from ..figures import Ratio, Table, nanoseconds
from ..measure import BenchError, Command

TITLE = "Embedding"
ORDER = 35

COUNT = 5_000_000

# The host's name for it, what it does, how often, and the checksum that it must print.
CASES = [
    ("call", "C to Wren: two numbers and a result", COUNT, COUNT),
    ("numbers", "Wren to C: two numbers and a result", COUNT, COUNT),
    ("objects", "Wren to C: a foreign object's method", COUNT, COUNT),
    ("strings", "Wren to C: a string each way", COUNT, len("sprite.png")),
    ("lists", "Wren to C: reading a list of eight", COUNT // 4, COUNT // 4 * 36),
    ("handles", "Making and releasing a handle", COUNT, COUNT),
]


def hosts(bench: Bench) -> dict[str, list[str | Path]]:
    """A baseline's library is given to the very host that was linked against ours."""
    ours = bench.build / "bench/embedding_nestbox"
    found: dict[str, list[str | Path]] = {"nestbox": [ours]}
    for peer in bench.peers:
        if peer.name == "libwren":
            found[peer.name] = [bench.build / "bench/embedding_libwren"]
        elif peer.name == "baseline":
            library = Path(peer.words[0]).with_name("libnestbox.so.0")
            if not library.exists():
                raise BenchError(f"the baseline has no {library}")
            found[peer.name] = ["env", f"LD_PRELOAD={library}", ours]
    return found


def run(bench: Bench) -> Table:
    programs = hosts(bench)
    peers = list(programs)[1:]
    table = Table(
        ["Crossing", *programs, *(f"nestbox / {peer}" for peer in peers)],
        "The time for one, with its slot calls and its loop: below 1, nestbox is faster.",
    )
    for name, title, times, checksum in CASES:
        if not peers or not bench.wants(name):
            continue
        results = bench.compare(
            [Command([*host, name, str(COUNT)], [str(checksum)]) for host in programs.values()]
        )
        ratios = [str(Ratio.of(results[0], theirs)) for theirs in results[1:]]
        table.rows.append([title, *(nanoseconds(series, times) for series in results), *ratios])
    return table

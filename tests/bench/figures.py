"""Reducing runs to figures, and figures to Markdown."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field

from .measure import Series


@dataclass(frozen=True)
class Ratio:
    median: float
    least: float
    greatest: float

    @staticmethod
    def of(numerator: Series, denominator: Series) -> "Ratio":
        """Divide within each round first, so that what a round's runs suffered alike cancels."""
        ratios = [a / b for a, b in zip(numerator.seconds, denominator.seconds, strict=True)]
        return Ratio(statistics.median(ratios), min(ratios), max(ratios))

    def __str__(self) -> str:
        return f"{self.median:.2f}x ({self.least:.2f}-{self.greatest:.2f})"


def geometric_mean(ratios: Iterable[Ratio]) -> str:
    return f"**{statistics.geometric_mean(ratio.median for ratio in ratios):.2f}x**"


def milliseconds(series: Series) -> str:
    value = series.median_s * 1000
    return f"{value:.{2 if value < 10 else 0}f} ms"


def nanoseconds(series: Series, times: int) -> str:
    return f"{series.median_s / times * 1e9:.1f} ns"


def megabytes(series: Series) -> str:
    return f"{series.median_peak_bytes / 2**20:.1f} MB"


@dataclass
class Table:
    header: list[str]
    caption: str = ""
    rows: list[list[str]] = field(default_factory=list)

    def markdown(self) -> str:
        """Padded, so that it also reads well on a terminal. Figures are aligned to the right."""
        rows = [[cell.replace("|", "\\|") for cell in row] for row in [self.header, *self.rows]]
        rows = [row + [""] * (len(self.header) - len(row)) for row in rows]
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
        lines = [self.caption, ""] if self.caption else []
        for name, *figures in rows:
            cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
            lines.append(f"| {' | '.join(cells)} |")
        return "\n".join(lines)

"""How a file was read, for the user to check."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from analysis.errors import listing, plural

MOST_SHOWN = 12


@dataclass(frozen=True)
class Reading:
    file: str
    layout: str
    columns: dict[str, str]  # For each of our columns, where in the file it came from.
    ignored: list[str]
    counts: dict[str, int]  # By singular noun, such as `rater`.
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # Of each scale's ratings.
    labels: dict[str, str] = field(default_factory=dict)  # What the numbers of a scale in words stand for.
    models: list[str] = field(default_factory=list)
    sheet: str = ""

    def lines(self) -> list[str]:
        columns = (
            ours if ours == theirs else f"{ours} from {theirs}" for ours, theirs in self.columns.items()
        )
        scales = (
            f"{scale} {low:g} to {high:g}" + (f" ({self.labels[scale]})" if scale in self.labels else "")
            for scale, (low, high) in self.ranges.items()
        )
        parts = {
            "Columns": listing(columns, MOST_SHOWN),
            "Scales": listing(scales, MOST_SHOWN),
            "Models": listing(self.models, MOST_SHOWN),
            "Ignored": listing((header[:40] for header in self.ignored), MOST_SHOWN),
        }
        sheet = f", sheet '{self.sheet}'," if self.sheet else ""
        counts = ", ".join(plural(count, noun) for noun, count in self.counts.items())
        heading = f"Read {self.file}{sheet} as {self.layout}: {counts}."
        return [heading, *(f"  {title}: {text}" for title, text in parts.items() if text)]


def describe(readings: Iterable[Reading]) -> list[str]:
    """The lines for several files. Columns that are those of the file before are not repeated."""
    lines, before = [], None
    for reading in readings:
        same = before == (reading.columns, reading.ignored)
        lines += (replace(reading, columns={}, ignored=[]) if same else reading).lines()
        before = (reading.columns, reading.ignored)
    return lines

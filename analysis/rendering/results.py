"""What the results of both reports have in common."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from analysis.errors import plural
from analysis.rendering.display import printable
from analysis.rendering.html import render_template
from analysis.tables.reading import Reading, describe

Finding = tuple[str, str]  # a topic and its sentences


@dataclass(frozen=True, kw_only=True)
class TidyResults:
    """A subclass adds a DataFrame field for each of its CSV files."""

    notes: list[str]  # what the reader should know about the input
    findings: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)  # how each file was read

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: value for name, value in vars(self).items() if isinstance(value, pd.DataFrame)}

    def with_findings(self, warnings: list[str], found: list[Finding]) -> Self:
        return replace(self, findings=warnings + [f"{topic}: {text}" for topic, text in found])

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return render_template(
            __package__, "summary.html", results=self, read=describe(self.readings), sizes=self._sizes()
        )

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What IPython shows without HTML, and stores in a notebook beside it."""
        tables = ", ".join(f"{name} ({size})" for name, size in self._sizes().items())
        printer.text("\n\n".join(map(printable, [*self.findings, *self.notes, f"Tables: {tables}"])))

    def _sizes(self) -> dict[str, str]:
        return {name: plural(len(table), "row") for name, table in self.tables.items() if len(table)}

"""What the results of both reports have in common."""

from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from analysis.tables.reading import Reading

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

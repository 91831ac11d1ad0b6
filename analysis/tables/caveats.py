"""What a reader must know about a study's ratings, and the column that carries it in every table."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

import pandas as pd

from analysis.tables.table import Table

CAVEATS_COLUMN = "study_caveats"


class Caveat(StrEnum):
    SIMULATED = "simulated"
    UNFINISHED = "unfinished"


STAMPS = {Caveat.SIMULATED: "Simulated ratings.", Caveat.UNFINISHED: "Unfinished study."}


def stamp(caveats: Sequence[Caveat]) -> str:
    """For every figure and LaTeX table, since they travel without their report."""
    return " ".join(STAMPS[caveat] for caveat in caveats)


def manifest_caveats(manifest: Mapping[str, Any]) -> list[Caveat]:
    holds = {
        Caveat.SIMULATED: manifest.get("simulated"),
        Caveat.UNFINISHED: not manifest.get("finished", True),
    }
    return [caveat for caveat in Caveat if holds[caveat]]


def with_caveats(frame: pd.DataFrame, caveats: Sequence[Caveat]) -> pd.DataFrame:
    """Adds a last column of words, which no reader takes for a scale or a metric. Without caveats, none."""
    return frame.assign(**{CAVEATS_COLUMN: " ".join(caveats)}) if caveats else frame


def read_caveats(table: Table) -> list[Caveat]:
    """Those of any row, since files get joined."""
    header = table.find(CAVEATS_COLUMN)
    words = " ".join(table.identifiers(header).unique()).split() if header else []
    return [caveat for caveat in Caveat if caveat in words]

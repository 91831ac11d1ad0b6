import re
from dataclasses import dataclass, replace
from html import unescape
from types import SimpleNamespace

import pandas as pd

from analysis.rendering.results import TidyResults
from analysis.tables.reading import Reading

NAME = "<img src=x onerror=alert(1)> & $x$"


@dataclass(frozen=True, kw_only=True)
class Example(TidyResults):
    filled: pd.DataFrame
    absent: pd.DataFrame


RESULTS = Example(
    filled=pd.DataFrame({"n": [1, 2]}),
    absent=pd.DataFrame(),
    notes=[f"Left out {NAME}."],
    readings=[Reading(NAME, "CSV", {}, [], {"rater": 3})],
).with_findings(["Simulated."], [("Agreement", f"High on {NAME}.")])


def test_a_notebook_shows_the_findings_notes_and_tables_and_names_stay_text():
    page = RESULTS._repr_html_()

    def texts(tag):
        return [unescape(text) for text in re.findall(f"<{tag}[^>]*>([^<]*)</{tag}>", page)]

    assert texts("li") == ["Simulated.", f"Agreement: High on {NAME}.", f"Left out {NAME}."]
    assert texts("code") == ["filled"]
    assert texts("pre") == [f"Read {NAME} as CSV: 3 raters."]
    assert "<img" not in page
    assert page.startswith('<div class="tex2jax_ignore mathjax_ignore"')


def test_a_terminal_shows_the_same_summary_without_control_characters():
    shown = []
    replace(RESULTS, notes=["a\x1b[2J"])._repr_pretty_(SimpleNamespace(text=shown.append), cycle=False)
    assert shown[0].split("\n\n") == [*RESULTS.findings, "a [2J", "Tables: filled (2 rows)"]

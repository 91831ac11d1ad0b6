"""Models' answers to a study's questions, from `judge` or from elsewhere."""

from collections.abc import Mapping

import pandas as pd

from analysis.errors import listing
from analysis.kinds import PREFERENCE_CODES, Level
from analysis.tables.columns.keys import filled_identifiers, refuse_duplicates, refuse_respellings
from analysis.tables.columns.spellings import ANNOTATOR_SPELLINGS, PAIR_SPELLINGS
from analysis.tables.formats.writer import unguard
from analysis.tables.reader import Source, read_table
from analysis.tables.table import Table

# True in every row that `judge` writes, so that no reader takes its file for people's.
MODEL_MADE = "model_made"
# The endings of a scale's further columns: its probability-weighted value, and why it has no answer.
EXPECTED, BLANK = "_expected", "_blank"


def judge_answers(
    source: Source, levels: Mapping[str, Level], codes: Mapping[str, Mapping[str, int]] | None = None
) -> pd.DataFrame:
    """One row for each `judge`, `pair_id` and `scale`, for those scales of `levels` that the table has.

    `answer` joins the two orders: the mean of numbers; a side (+1 for A, -1 for B) only if both chose it,
    else 0; and for a choice, the label in the stored order. `metric` is the mean of the probability-weighted
    values, or of the answers where there are none; a choice has none. `consistent` is 1 if both orders got
    the same answer, and NaN without two answers. `left` is a preference's mean for the left side of the
    screen. `asked` and `blanks` count the showings. `codes` are the numbers that
    the people's answers in words were given.
    """
    table = read_table(source, [*PAIR_SPELLINGS, *ANNOTATOR_SPELLINGS, *levels])
    judge, pair = table.find(*ANNOTATOR_SPELLINGS, "model"), table.find(*PAIR_SPELLINGS)
    if not judge or not pair:
        raise table.error("a judges' file needs the columns annotator, for the judge, and pair_id.")
    keys = pd.DataFrame(
        {"judge": filled_identifiers(table, judge), "pair_id": filled_identifiers(table, pair)}
    )
    refuse_respellings(table, keys["judge"], list(keys["judge"].unique()), any_case=True)
    swapped = table.find("swapped")
    keys["swapped"] = table.booleans(swapped) if swapped else False
    refuse_duplicates(table, keys, "Keep one row for each judge, pair and order.")
    parts = [
        _joined(table, keys, header, level, (codes or {}).get(name, {})).assign(scale=name)
        for name, level in levels.items()
        if level != Level.TEXT and (header := table.find(name))
    ]
    if not parts:
        raise table.error(f"there is no column for any of the scales {listing(levels, 12)}. Name them alike.")
    return pd.concat(parts, ignore_index=True)


def refuse_model_made(table: Table) -> None:
    if (header := table.find(MODEL_MADE)) and (made := table.text(header).str.lower() == "true").any():
        message = (
            "these answers are a model's, not people's. Give them with --judges, beside people's ratings."
        )
        raise table.error(message, table.frame.index[made])


def _joined(
    table: Table, keys: pd.DataFrame, header: str, level: Level, codes: Mapping[str, int]
) -> pd.DataFrame:
    rows = keys.assign(answer=_answers(table, header, level, codes), metric=float("nan"), left=float("nan"))
    if level != Level.NOMINAL:
        expected = table.find(header + EXPECTED)
        rows["metric"] = table.numbers(expected).fillna(rows["answer"]) if expected else rows["answer"]
    if level == Level.PREFERENCE and rows["swapped"].any():
        rows["left"] = rows["answer"].mask(rows["swapped"], -rows["answer"])
    groups = rows.sort_values("swapped", kind="stable").groupby(["judge", "pair_id"])
    answers = groups["answer"]
    given, agree = answers.count(), answers.nunique() == 1
    if level == Level.NOMINAL:
        answer = answers.first()
    elif level == Level.PREFERENCE:
        answer = answers.first().where(agree | (given == 0), 0)
    else:
        answer = answers.mean()
    joined = {
        "answer": answer,
        "metric": groups["metric"].mean(),
        "consistent": agree.astype(float).where(given == 2),
        "left": groups["left"].mean().where(given == 2),
        "asked": answers.size(),
        "blanks": answers.size() - given,
    }
    return pd.DataFrame(joined).reset_index()


def _answers(table: Table, header: str, level: Level, codes: Mapping[str, int]) -> pd.Series:
    if level not in (Level.NOMINAL, Level.PREFERENCE) and not codes:
        return table.numbers(header)
    cells = table.text(header).map(lambda cell: unguard(cell.strip()))
    if level == Level.NOMINAL:
        return cells.mask(cells == "")
    known = (PREFERENCE_CODES if level == Level.PREFERENCE else {}) | {
        word.lower(): n for word, n in codes.items()
    }
    if len(odd := cells[~cells.str.lower().isin(["", *known])]):
        raise table.error(f"{header} holds '{odd.iloc[0][:40]}'. Use {listing(known, 12)}.", odd.index)
    return cells.str.lower().map(known).astype(float)

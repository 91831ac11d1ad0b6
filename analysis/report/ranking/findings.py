"""What the ranking shows, in plain sentences. Claims about order rest on the rank ranges."""

import pandas as pd

from analysis.errors import plural
from analysis.rendering.display import coefficient, estimate, interval_words, percent, series
from analysis.rendering.results import Finding
from analysis.stats.ranking.by_model import FEW_MODELS


def ranking_findings(models: pd.DataFrame, correlations: pd.DataFrame) -> list[Finding]:
    if models.empty:
        return []
    found = [
        (f"Models ranked on {scale}", " ".join([*_order(table), *_without_strength(table)]))
        for scale, table in models.groupby("scale", sort=False)
    ]
    for scale, table in correlations.groupby("scale", sort=False) if len(correlations) else ():
        found.append((f"Metrics by model for {scale}", " ".join(_metrics(table))))
    return found


def _order(table: pd.DataFrame) -> list[str]:
    count, first, last = len(table), table.iloc[0], table.iloc[-1]
    if (table["rank_low"] == 1).all():
        opening = f"The study cannot tell the {count} models apart."
        if (table["rank"] == 1).all():
            return [opening]
        return [opening, f"That {first['model']} comes first here ({_standing(first)}) may be chance."]
    return [
        f"Of {count} models, {_end(table[table['rank_low'] == 1], first, 'first')}",
        _end(table[table["rank_high"] == count], last, "last"),
    ]


def _end(candidates: pd.DataFrame, found: pd.Series, place: str) -> str:
    text = f"{found['model']} comes {place} ({_standing(found)})"
    if rivals := [name for name in candidates["model"] if name != found["model"]]:
        return f"{text}, but {series(rivals)} could be {place} instead."
    return f"{text}, {'ahead of' if place == 'first' else 'behind'} every other."


def _standing(row: pd.Series) -> str:
    has_wins, parts = pd.notna(row["win_rate"]), []
    if pd.notna(row["estimate"]):
        value = estimate(row["estimate"], row["ci_low"], row["ci_high"])
        parts.append(f"{'strength' if has_wins else 'mean'} {value}")
    if pd.notna(row["ci_low"]):
        parts.append(interval_words(row["ci_low"], row["ci_high"]))
    return ", ".join(parts + [f"win rate {percent(row['win_rate'])}"] * has_wins)


def _without_strength(table: pd.DataFrame) -> list[str]:
    lacking = table[table["estimate"].isna()].groupby("note", sort=False)["model"]
    return [f"{series(names)}: {note[0].lower()}{note[1:]}" for note, names in lacking]


def _metrics(table: pd.DataFrame) -> list[str]:
    cells = table.dropna(subset="estimate").set_index(["method", "metric"])
    if cells.empty:
        return []
    rho = cells.loc["spearman"]
    best = rho["estimate"].abs().idxmax()
    top, accuracy = rho.loc[best], cells.loc["pairwise_accuracy"].loc[best, "estimate"]
    interval = f", {interval_words(top['ci_low'], top['ci_high'])}" if pd.notna(top["ci_low"]) else ""
    subject = f"The strongest of {len(rho)} metrics here is {best}, with" if len(rho) > 1 else f"{best} has"
    text = (
        f"{subject} ρ = {coefficient(top['estimate'])}{interval}; "
        f"it puts two models in the raters' order in {percent(accuracy)} of cases."
    )
    few = f"With only {plural(int(top['n']), 'model')}, that says little about a metric."
    return [text, few] if top["n"] < FEW_MODELS else [text]

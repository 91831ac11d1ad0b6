"""The tables about models, worded once for both the page and LaTeX."""

import pandas as pd

from analysis.rendering.display import MISSING, Cell, Display, Row, estimate_cell, percent, share_cell
from analysis.rendering.folder import file_names
from analysis.stats.ranking.by_model import FEW_MODELS, METHODS

MOST_HEAD_TO_HEAD = 16


def ranking_tables(
    models: pd.DataFrame,
    head_to_head: pd.DataFrame,
    correlations: pd.DataFrame,
    item: str,
    headings: dict[str, str],
) -> dict[str, Display]:
    """Each table that applies, by its file name. The frames hold the scales' headings."""
    if models.empty:
        return {}
    by_scale = dict(iter(models.groupby("scale", sort=False)))
    tables = {"models": _models(by_scale, item)}
    names = file_names("head-to-head", (key for key, heading in headings.items() if heading in by_scale))
    for key, name in names.items() if len(head_to_head) else ():
        scale = headings[key]
        tables[name] = _head_to_head(head_to_head[head_to_head["scale"] == scale], by_scale[scale], scale)
    return tables | ({"model_correlations": _correlations(correlations)} if len(correlations) else {})


def rank_range(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}–{high}"


def _models(by_scale: dict[str, pd.DataFrame], item: str) -> Display:
    has_wins = any(table["win_rate"].notna().any() for table in by_scale.values())
    rows: list[Row] = []
    for scale, table in by_scale.items():
        rows += [[scale]] * (len(by_scale) > 1)
        for row in table.itertuples():
            ranks = [str(row.rank), rank_range(row.rank_low, row.rank_high)]
            rows.append(
                [row.model, *ranks, estimate_cell(row), *[percent(row.win_rate)] * has_wins, f"{row.n:,}"]
            )
    measures = ["Strength", "Win rate"] if has_wins else ["Mean rating"]
    subject = f"The models on {next(iter(by_scale))}" if len(by_scale) == 1 else "The models on each scale"
    note = "The rank ranges hold for all of a scale's models together, with 95% confidence."
    if has_wins:
        note = f"Bradley-Terry strengths in logits, centred on 0. A tie is half a win. {note}"
    if any(table["estimate"].isna().any() for table in by_scale.values()):
        note += " A dash: one-sided or unconnected comparisons give no finite strength."
    header = ["Model", "Rank", "Rank range", *measures, f"{item.capitalize()}s"]
    return Display(f"{subject}, best first, with 95% intervals.", header, rows, note)


def _head_to_head(met: pd.DataFrame, models: pd.DataFrame, scale: str) -> Display:
    names = models["model"].head(MOST_HEAD_TO_HEAD).tolist()
    cells = {
        (row.model, row.opponent): Cell(percent(row.win_rate), f"({row.n:,})")
        for row in met[met["model"].isin(names)].itertuples()
    }
    rows: list[Row] = [
        [
            f"{number}. {name}",
            *(cells.get((name, other), "" if other == name else MISSING) for other in names),
        ]
        for number, name in enumerate(names, start=1)
    ]
    note = "A tie is half a win. In brackets, the number of pairs."
    if len(names) < len(models):
        note += f" The best {len(names)} of {len(models):,} models are shown."
    header = ["Model", *(f"vs {number}" for number in range(1, len(names) + 1))]
    return Display(
        f"Head to head on {scale}: how often the row's model beat the column's.", header, rows, note
    )


def _correlations(table: pd.DataFrame) -> Display:
    rows: list[Row] = []
    for scale, metrics in table.groupby("scale", sort=False):
        rows += [[scale]] * (table["scale"].nunique() > 1)
        for metric, cells in metrics.groupby("metric", sort=False):
            *rho, same = cells.set_index("method").loc[list(METHODS)].itertuples()
            accuracy = share_cell(same.estimate, same.ci_low, same.ci_high)
            rows.append([metric, f"{same.n:,}", *map(estimate_cell, rho), accuracy])
    return Display(
        "The models' mean scores against their estimates, with 95% intervals.",
        ["Metric", "Models", "Spearman's ρ", "Kendall's tau-b", "Pearson's r", "Pairwise accuracy"],
        rows,
        "Pairwise accuracy: how often the metric and the raters put two models in the same order. "
        "The intervals are for these models on other prompts, and not for other models."
        + f" With under {FEW_MODELS} models, these figures say little about a metric."
        * bool(table["n"].min() < FEW_MODELS),
    )

"""The tables about models. `rankings` holds one for each scale that can rank them."""

import pandas as pd

from analysis.errors import InputError
from analysis.kinds import WEIGHT, StudyKind
from analysis.report.inputs import SIDES, UNORDERED, Inputs, NotApplicable, by_scale
from analysis.stats.ranking import bradley_terry
from analysis.stats.ranking.by_model import COLUMNS, correlate_models
from analysis.stats.ranking.means import rank_by_means
from analysis.stats.ranking.ranks import Ranking

MAX_MODELS = 1000


def rank_models(inputs: Inputs) -> dict[str, Ranking]:
    """Preferences rank the models, and so do ratings of single responses. Ratings of a pair do not."""
    single = inputs.kind == StudyKind.SINGLE
    scales, rank = (
        (inputs.graded, rank_by_means) if single else (inputs.preferences, bradley_terry.rank_by_preferences)
    )
    if scales and (count := inputs.models.stack().loc[lambda names: names != ""].nunique()) > MAX_MODELS:
        raise InputError(f"There are {count:,} models; the limit is {MAX_MODELS:,}. Check the model column.")
    rankings = {scale: rank(rows) for scale in scales if len(rows := _rows(inputs, scale))}
    return {scale: ranking for scale, ranking in rankings.items() if len(ranking.models) > 1}


def models(inputs: Inputs, rankings: dict[str, Ranking]) -> pd.DataFrame:
    _require(inputs, rankings)
    tables = {scale: ranking.table() for scale, ranking in rankings.items()}
    for scale in inputs.graded if not inputs.standardize else ():
        if scale in tables and scale in inputs.limits:
            ends = ["ci_low", "ci_high"]
            tables[scale][ends] = tables[scale][ends].clip(*inputs.limits[scale])
    return by_scale(tables)


def head_to_head(inputs: Inputs, rankings: dict[str, Ranking]) -> pd.DataFrame:
    if not inputs.preferences:
        raise NotApplicable("There is no preference.")
    _require(inputs, rankings)
    return by_scale({scale: bradley_terry.head_to_head(_rows(inputs, scale)) for scale in rankings})


def model_correlations(inputs: Inputs, rankings: dict[str, Ranking]) -> pd.DataFrame:
    _require(inputs, rankings)
    if not any(len(inputs.score_set(scale).scores.columns) for scale in rankings):
        raise NotApplicable(inputs.why_no_metrics)
    tables = {}
    for scale, ranking in rankings.items():
        sides, rated = inputs.score_set(scale).sides, _rows(inputs, scale)["pair_id"].unique()
        responses = pd.concat(
            pd.concat(
                [inputs.models[side].rename("model"), inputs.clusters.rename("cluster"), inputs.weights],
                axis=1,
            ).loc[rated]
            for side in SIDES[: len(sides)]
        )
        tables[scale] = correlate_models(ranking, responses, pd.concat(side.loc[rated] for side in sides))
    return by_scale(tables)[["metric", "scale", *COLUMNS[1:]]]


def _rows(inputs: Inputs, scale: str) -> pd.DataFrame:
    """The ratings that bear on the models: of a known one, or between two different known ones."""
    rows = (
        inputs.rows(scale).filter(["pair_id", "cluster", "rating", WEIGHT]).join(inputs.models, on="pair_id")
    )
    a, b = rows["model_a"], rows["model_b"]
    if inputs.kind == StudyKind.SINGLE:
        return rows[a != ""].rename(columns={"model_a": "model"})
    return rows[(a != "") & (b != "") & (a != b)]


def _require(inputs: Inputs, rankings: dict[str, Ranking]) -> None:
    if rankings:
        return
    if not inputs.ordered:
        raise NotApplicable(UNORDERED)
    if inputs.kind == StudyKind.SIMILARITY:
        raise NotApplicable("It needs preferences, or ratings of single responses with a column model.")
    columns = "a column model" if inputs.kind == StudyKind.SINGLE else "columns model_a and model_b"
    raise NotApplicable(f"It needs ratings of at least two models, named in {columns}.")

"""Who resembles whom, and each model's conventions."""

import numpy as np
import pandas as pd

from analysis.homogeneity.measures.averages import PromptMean, on_shared_prompts
from analysis.homogeneity.measures.tidy import first_encoder, long_table
from analysis.stats.resampling import ROUNDING

CONVENTIONS = {
    "length": "Characters",
    "list_use": "Lists",
    "header_use": "Headers",
    "emphasis_use": "Emphasis",
    "opening_template": "Stock opening",
    "closing_template": "Stock closing",
}
PAIR = ["model_a", "model_b"]


def model_pair_table(means: PromptMean, models: list[str], distances: pd.DataFrame) -> pd.DataFrame:
    """Each pair of models once, on the prompts they share. A model paired with itself is its intra."""
    found = means.summary(lowest=0)
    random = distances["random"].where(distances["random"] > ROUNDING).to_numpy()
    found = found | {"relative": found["estimate"] / random}
    upper = np.triu(np.ones((len(models), len(models)), dtype=bool))[:, :, None]
    table = long_table(found, model_a=models, model_b=models, metric=list(distances["metric"]))
    table = table[(upper & (found["prompts"] > 0)).ravel()]
    return table.drop(columns="p").rename(columns={"estimate": "distance"}).reset_index(drop=True)


def dimension_maps(model_pairs: pd.DataFrame, distances: pd.DataFrame) -> pd.DataFrame:
    """The mean over a dimension's metrics of the distance as a share of the random one."""
    rows = model_pairs.dropna(subset="relative").merge(first_encoder(distances)[["metric", "dimension"]])
    groups = rows.groupby(["dimension", *PAIR], sort=False)
    table = groups.agg(prompts=("prompts", "max"), metrics=("metric", "size"), relative=("relative", "mean"))
    return table.reset_index()


def model_means(values: pd.DataFrame, frame: pd.DataFrame, models: list[str]) -> pd.DataFrame:
    """Each model's mean of each column of per-response `values`, taken within prompts first."""
    cells, tables = values.groupby([frame["prompt_code"], frame["model"]]).mean(), []
    for name in values:
        shared = on_shared_prompts(cells[name].unstack().reindex(columns=models))
        # A rate's interval is clipped to 0 and 1.
        is_rate = name in CONVENTIONS and name != "length" and values[name].min() >= 0
        found = PromptMean.of(shared.to_numpy()).summary(*(0, 1) if is_rate else ())
        tables.append(long_table({key: row[None] for key, row in found.items()}, metric=[name], model=models))
    table = pd.concat(tables).drop(columns="p").rename(columns={"estimate": "mean"})
    return table[table["prompts"] > 0].reset_index(drop=True)

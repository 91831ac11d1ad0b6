"""Whether the conclusions of `embedding` and `infomatch` are the same under each encoder."""

import pandas as pd

from analysis.homogeneity.changes import KEYS
from analysis.homogeneity.resemblance import PAIR
from analysis.homogeneity.tidy import UNCLEAR

COLUMNS = ["metric", "question", "column", "answer", "holds"]


def encoder_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each question's answer under each encoder. `holds` says that all the encoders give the same."""
    table = pd.DataFrame(_answers(tables), columns=["column", "question", "answer"])
    table["metric"] = [column.partition("@")[0] for column in table["column"]]
    groups = table.groupby(["metric", "question"])["answer"]
    table["holds"] = groups.transform("nunique") == 1
    return table[groups.transform("size") > 1].sort_values("metric", kind="stable", ignore_index=True)[
        COLUMNS
    ]


def _answers(tables: dict[str, pd.DataFrame]) -> list[tuple[str, str, str]]:
    answers = []
    for row in tables["distances"].dropna(subset=["intra", "inter", "random"]).itertuples():
        side = (
            "above" if row.homogeneity_ci_low > 0.5 else "below" if row.homogeneity_ci_high < 0.5 else UNCLEAR
        )
        answers.append((row.metric, "Homogeneity against 0.5", side))
    for name, question in (("fingerprints", "Fingerprint"), ("identification", "Identification")):
        answers += [(row.metric, question, row.verdict) for row in tables[name].itertuples()]
    pairs = tables["model_pairs"].query("model_a != model_b")
    for metric, part in pairs.groupby("metric", sort=False):
        if len(part) > 1:
            answers.append(
                (metric, "Closest models", " and ".join(part.loc[part["distance"].idxmin(), PAIR]))
            )
    for _, row in tables["changes"].iterrows():
        answers.append((row["metric"], "{}, {} to {}: {} between {}".format(*row[KEYS]), row["verdict"]))
    return answers

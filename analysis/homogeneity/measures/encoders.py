"""Whether the conclusions of `embedding` and `infomatch` are the same under each encoder."""

import pandas as pd

from analysis.homogeneity.inputs.lineage import succession_title
from analysis.homogeneity.measures.changes import SHORT_BETWEEN
from analysis.homogeneity.measures.distances import side
from analysis.homogeneity.measures.resemblance import PAIR
from analysis.homogeneity.measures.tidy import Outcome

COLUMNS = ["metric", "question", "column", "answer", "holds"]
QUESTIONS = {"inter_over_random": "Inter against random", "homogeneity": "Homogeneity against 0.5"}


def encoder_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each question's answer under each encoder. `holds` says that all the encoders give the same."""
    table = pd.DataFrame(_answers(tables), columns=["column", "question", "answer"])
    table["metric"] = [column.partition("@")[0] for column in table["column"]]
    groups = table.groupby(["metric", "question"])["answer"]
    table["holds"] = groups.transform("nunique") == 1
    # Encoders that are all untested do not count as agreeing.
    is_open = table["holds"] & (table["answer"] == Outcome.UNTESTED)
    compared = table[(groups.transform("size") > 1) & ~is_open]
    return compared.sort_values("metric", kind="stable", ignore_index=True)[COLUMNS]


def _answers(tables: dict[str, pd.DataFrame]) -> list[tuple[str, str, str]]:
    answers = []
    for figure, question in QUESTIONS.items():
        for _, row in tables["distances"].dropna(subset=figure).iterrows():
            answers.append((row["metric"], question, str(side(row, figure))))
    for name, question in (("fingerprints", "Fingerprint"), ("identification", "Identification")):
        answers += [(row.metric, question, row.verdict) for row in tables[name].itertuples()]
    pairs = tables["model_pairs"].query("model_a != model_b")
    for metric, part in pairs.groupby("metric", sort=False):
        if len(part) > 1:
            answers.append(
                (metric, "Closest models", " and ".join(part.loc[part["distance"].idxmin(), PAIR]))
            )
    for _, row in tables["changes"].iterrows():
        step = succession_title(row["series"], row["from"], row["to"])
        answers.append((row["metric"], f"{step}. {SHORT_BETWEEN[row['between']]}", row["verdict"]))
    return answers

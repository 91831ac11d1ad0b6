"""How distances change from one release or training stage to a later one, paired by prompt."""

from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from analysis.homogeneity.inputs.lineage import Succession
from analysis.homogeneity.measures.averages import PromptMean, known_mean, unanimous_p
from analysis.homogeneity.measures.tidy import NO_FINDING, Outcome, first_encoder, with_verdicts
from analysis.stats.resampling import LEVEL, ROUNDING, Array, Transform, jackknife


class Between(StrEnum):
    """Which responses a distance compares."""

    SAMPLES = "samples"  # a model's own
    PEERS = "peers"  # those of the models at one release or stage
    OUTSIDERS = "outsiders"  # those models' against all models outside the series


SHORT_BETWEEN = {
    Between.SAMPLES: "Intra",
    Between.PEERS: "Inter, among them",
    Between.OUTSIDERS: "Inter, to the others",
}
KEYS = ["series", "from", "to", "distance", "between"]
KINDS = [("intra", Between.SAMPLES), ("inter", Between.PEERS), ("inter", Between.OUTSIDERS)]
COLUMNS = [*KEYS, "metric", "prompts", "before", "after", "change_percent", "ci_low", "ci_high", "p"]
LOG = Transform(np.log, np.exp)


class Changes:
    def __init__(
        self, successions: list[Succession], models: list[str], metrics: list[str], prompts: int
    ) -> None:
        self._successions, self._metrics = successions, metrics
        self._groups = [
            [np.isin(models, group) for group in (s.before, s.after, s.members)] for s in successions
        ]
        self._values = np.full((len(successions), len(KINDS), len(metrics), 2, prompts), np.nan)

    def add(self, prompt: int, models: Array, cells: Array) -> None:
        """One prompt's distances by model, model and metric. Used only where all compared models answered."""
        same = np.eye(len(models), dtype=bool)
        for values, (before, after, members) in zip(self._values, self._groups, strict=True):
            if (before | after)[models].sum() < (before | after).sum():
                continue
            for side, group in enumerate((before[models], after[models])):
                within = np.outer(group, group)
                for kind, chosen in enumerate(
                    (within & same, within & ~same, np.outer(group, ~members[models]))
                ):
                    values[kind, :, side, prompt] = known_mean(cells[chosen], 0)

    def table(self) -> pd.DataFrame:
        """All its rows are one family of tests."""
        rows = []
        for at, kind, metric in np.ndindex(self._values.shape[:3]):
            values, succession = self._values[at, kind, metric], self._successions[at]
            if (paired := ~np.isnan(values).any(axis=0)).any():
                keys = dict(
                    zip(
                        KEYS, (succession.series, succession.start, succession.end, *KINDS[kind]), strict=True
                    )
                )
                rows.append(keys | {"metric": self._metrics[metric]} | _change(*values[:, paired]))
        table = pd.DataFrame(rows, columns=[*COLUMNS, "least_p"])
        testable = table.pop("least_p") < LEVEL
        return with_verdicts(table, table["after"] - table["before"], Outcome.FELL, Outcome.ROSE, testable)


def change_counts(changes: pd.DataFrame) -> pd.DataFrame:
    """How many metrics moved each way. Only the first encoder counts."""
    once = first_encoder(changes)
    votes = once[KEYS].assign(
        **{str(name): once["verdict"] == name for name in (Outcome.FELL, Outcome.ROSE, *NO_FINDING)}
    )
    return votes.groupby(KEYS, sort=False).sum().reset_index()


def _change(before: Array, after: Array) -> dict[str, Any]:
    moved = after - before
    row = {"prompts": len(moved), "before": before.mean(), "after": after.mean()}
    # When few prompts change, the t test is too liberal, so p is floored at the sign test's smallest.
    row["least_p"] = float(unanimous_p(1, np.sum(np.abs(moved) > ROUNDING)))
    row["p"] = float(np.maximum(PromptMean.of(moved).summary()["p"], row["least_p"]))
    if row["before"] > ROUNDING:
        found = jackknife(lambda weights: after @ weights / (before @ weights), np.arange(len(moved)))
        percents = 100 * (np.array(found.interval(LOG)[:3]) - 1)
        row |= dict(zip(("change_percent", "ci_low", "ci_high"), percents, strict=True))
    return row

"""How distances change from one release or training stage to a later one, paired by prompt."""

from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from analysis.homogeneity.inputs.lineage import Lineage, Succession
from analysis.homogeneity.measures.averages import PromptMean, known_mean, unanimous_p
from analysis.homogeneity.measures.tidy import NO_FINDING, Outcome, first_encoder, long_table, with_verdicts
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
        for values, (before, after, members) in zip(self._values, self._groups, strict=True):
            if (before | after)[models].sum() < (before | after).sum():
                continue
            for side, group in enumerate((before[models], after[models])):
                values[:, :, side, prompt] = _at_step(cells, group, members[models])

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


class Course:
    """The distances at every step of each series, on the prompts that all the series' models answered."""

    def __init__(self, lineage: Lineage, models: list[str], metrics: list[str]) -> None:
        self._series, self._metrics = lineage.series, metrics
        self._steps = [
            np.array([np.isin(models, group) for group in steps.values()]) for steps in self._series.values()
        ]
        self._means = [PromptMean(len(steps), len(KINDS), len(metrics)) for steps in self._steps]

    def add(self, models: Array, cells: Array) -> None:
        for steps, mean in zip(self._steps, self._means, strict=True):
            members = steps.sum(axis=0) > 0
            if members[models].sum() == members.sum():
                mean.add(np.array([_at_step(cells, step[models], members[models]) for step in steps]))

    def table(self, random: pd.Series) -> pd.DataFrame:
        """`random` has each metric's random distance, of which `relative` is a share."""
        tables = []
        for (name, steps), mean in zip(self._series.items(), self._means, strict=True):
            found = mean.summary(lowest=0)
            found["relative"] = found["estimate"] / random.where(random > ROUNDING).to_numpy()
            arrays = {column: cells[None] for column, cells in found.items() if column != "p"}
            table = long_table(
                arrays, series=[name], step=list(steps), between=list(Between), metric=self._metrics
            )
            tables.append(table[table["prompts"] > 0])
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
        return table.rename(columns={"estimate": "distance"})


def _at_step(cells: Array, group: Array, members: Array) -> Array:
    """The distances of the models in `group`, by `Between` and metric. `members` marks their series."""
    same, within = np.eye(len(group), dtype=bool), np.outer(group, group)
    chosen = (within & same, within & ~same, np.outer(group, ~members))
    return np.array([known_mean(cells[each], 0) for each in chosen])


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

"""The pool of a study whose pairs were drawn for a comparison: two scores and a weight for each candidate."""

from typing import Any

import pandas as pd

from analysis.kinds import WEIGHT
from annotation_site.studies.models import Study


def pool_as_json(pool: pd.DataFrame) -> dict[str, Any] | None:
    return None if pool.empty else pool.to_dict("split")


def stored_pool(study: Study, wave: int | None = None) -> pd.DataFrame:
    """The latest wave's, or that wave's, indexed by `pair_id`. Empty if the pairs need no weights."""
    if not study.config.design.compare:
        return pd.DataFrame()
    waves = study.waves.filter(pool__isnull=False, **({"number": wave} if wave else {}))
    stored = waves.values_list("pool", flat=True).last()
    return pd.DataFrame(**stored) if stored else pd.DataFrame()


def stored_weights(study: Study) -> dict[str, float]:
    pool = stored_pool(study)
    return {} if pool.empty else pool[WEIGHT].to_dict()


def with_pool(scores: pd.DataFrame, pool: pd.DataFrame) -> pd.DataFrame:
    """The scores of the pairs in use, followed by those of the candidates that are not.

    A metric whose values have changed since the draw is left blank there, so as not to mix old and new.
    """
    if pool.empty:
        return scores
    current = scores.set_index("pair_id")
    both = pool.index.intersection(current.index)
    unchanged = [
        name
        for name in pool.columns.intersection(current.columns)
        if (pool.loc[both, name] - current.loc[both, name]).abs().le(1e-4).all()
    ]
    unused = pool.drop(both)[unchanged].sort_index()
    return pd.concat([current, unused]).rename_axis("pair_id").reset_index()

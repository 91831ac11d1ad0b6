"""The responses of a study that shows one at a time: every model's, to the same prompts."""

from math import ceil

import numpy as np
import pandas as pd

from analysis.design.pairs.candidates import side_by_side
from analysis.errors import listing, plural

FEWEST_SPARES = 20


def rank_responses(responses: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """All responses as pairs without a B, in the order in which to take them.

    They come in blocks, each with one response to a prompt from every model that has one. The fullest
    blocks come first, and a model's further samples only after the other prompts.
    """
    rows = responses.iloc[rng.permutation(len(responses))].reset_index(drop=True)
    rows = rows[~rows[["prompt_id", "model"]].assign(text=rows["response"].str.strip()).duplicated()]
    sample = rows.groupby(["prompt_id", "model"]).cumcount()
    block = rows.groupby([rows["prompt_id"], sample], sort=False).ngroup()
    models = rows.groupby(block)["model"]
    # Where blocks lack models, the sets of models take turns, so that no model is left out.
    sets = models.agg(frozenset)
    turn = block.map(sets.groupby(pd.factorize(sets)[0]).cumcount())
    size = models.transform("size")
    pairs = side_by_side(rows, rows).assign(model_b="", response_b="", block=block, block_size=size)
    return pairs.iloc[np.lexsort([block, turn, sample, -size])].reset_index(drop=True)


def usable_by_default(ranked: pd.DataFrame, wanted: int) -> int:
    """How many responses a default size may take: only full blocks, unless that would halve the study."""
    full = int((ranked["block_size"] == ranked["model_a"].nunique()).sum())
    return full if 2 * full >= min(wanted, len(ranked)) else len(ranked)


def spare_responses(ranked: pd.DataFrame, mains: pd.DataFrame) -> pd.DataFrame:
    """Whole blocks, each of a prompt that is not in use."""
    unused = ranked[~ranked["prompt_id"].isin(mains["prompt_id"])]
    blocks = unused.drop_duplicates("prompt_id")["block"]
    return unused[unused["block"].isin(blocks.head(ceil(FEWEST_SPARES / ranked["block_size"].max())))]


def coverage_notes(mains: pd.DataFrame, models: set[str]) -> list[str]:
    """Says so if the models are not all rated on the same prompts."""
    prompts, covered = mains["prompt_id"].nunique(), mains.groupby("model_a")["prompt_id"].nunique()
    if not (lacking := sorted(model for model in models if covered.get(model, 0) < prompts)):
        return []
    remedy = "Give every model's responses to the same prompts."
    if (mains["block_size"] == len(models)).all():
        remedy = f"Set design.main_pairs to a multiple of {len(models)}, the number of models."
    return [
        f"Of the {plural(prompts, 'prompt')} in use, some have no response of {listing(lacking)}. {remedy}"
    ]

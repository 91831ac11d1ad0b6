"""What annotators wrote, beside the pairs that they wrote it about."""

from typing import Any

import pandas as pd

from analysis.report.inputs import Inputs, NotApplicable

MOST_PAIRS, MOST_FOR_A_PAIR = 100, 20


def reasons(inputs: Inputs) -> pd.DataFrame:
    """One row per text, with its writer's other `answers` and whether they saw the sides `swapped`."""
    texts = inputs.reasons.reindex(inputs.main.index).rename_axis(columns="scale").stack().dropna()
    if texts.empty or (texts := texts[texts != ""]).empty:
        raise NotApplicable("Nobody wrote a reason.")
    table = texts.rename("text").reset_index("scale")
    table = table.join(inputs.main.reindex(columns=["pair_id", "annotator", "swapped"]))
    if inputs.bundle and inputs.config:
        rounds = {scale: n for n, each in enumerate(inputs.config.schedule, start=1) for scale in each.scales}
        trials = inputs.bundle.trials.query("kind == 'main'").set_index(["annotator", "pair_id", "round"])
        showings = pd.MultiIndex.from_arrays(
            [table["annotator"], table["pair_id"], table["scale"].map(rounds)]
        )
        table["swapped"] = trials["swapped"].reindex(showings).to_numpy()
    words = {scale: {code: word for word, code in codes.items()} for scale, codes in inputs.codes.items()}
    table["answers"] = [
        "; ".join(
            f"{scale}: {words[scale][int(value)] if scale in words else format(value, 'g')}"
            for scale, value in given.items()
            if pd.notna(value)
        )
        for given in inputs.values.loc[table.index].to_dict("records")
    ]
    table = table.astype({"annotator": object, "swapped": "boolean"}).fillna({"annotator": ""})
    return table[["pair_id", "annotator", "scale", "text", "answers", "swapped"]].reset_index(drop=True)


def shown_reasons(inputs: Inputs, table: pd.DataFrame) -> list[dict[str, Any]]:
    """For the page: the pairs with the most reasons, each with its texts where we have them."""
    if table.empty:
        return []
    pairs = table.groupby("pair_id").size().nlargest(MOST_PAIRS).sort_index()
    written = table.fillna({"swapped": False}).groupby("pair_id")
    return [
        pair | {"reasons": written.get_group(pair["pair_id"]).head(MOST_FOR_A_PAIR).to_dict("records")}
        for pair in inputs.with_texts(pairs.rename("count").reset_index())
    ]

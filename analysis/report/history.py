"""What became of everyone who consented, told from the study's log of decisions."""

from collections import Counter, defaultdict
from enum import StrEnum
from typing import Any

import pandas as pd

from analysis.kinds import RULINGS, Action, SittingState


class Fate(StrEnum):
    """Each person has exactly one."""

    ERASED = "erased on request"
    EXCLUDED = "excluded"
    WITHDREW = "withdrew"
    NO_ANSWERS = "answered no pair"
    UNFINISHED = "did not finish"
    REINSTATED_LATE = "reinstated, but a replacement counts"
    SECOND = "finished after someone else had filled the seat"
    MARKED = "marked so in the ratings"
    COUNTED = "counted"


def history(people: list[dict[str, Any]], decisions: pd.DataFrame | None) -> dict[str, Any]:
    """For the templates. `people` are the rows of `annotator_checks`."""
    log = [] if decisions is None else list(decisions.itertuples())
    rulings = defaultdict(list)
    for entry in log:
        if entry.action in RULINGS:
            rulings[entry.annotator].append(
                f"{entry.action} ({entry.reason.rstrip('.') or 'no reason given'})"
            )
    fates = {person["annotator"]: _fate(person) for person in people}
    counts = Counter(fates.values())
    accounts = {}
    for name, fate in fates.items():
        story = ", then ".join(rulings[name])
        if fate != Fate.COUNTED or story:
            accounts[name] = (
                story if fate == Fate.EXCLUDED and story else "; ".join(filter(None, [story, _ending(fate)]))
            )
    return {
        "flow": {fate: counts[fate] for fate in Fate if counts[fate]},
        "uncounted": [
            {"annotator": name, "why": why} for name, why in accounts.items() if fates[name] != Fate.COUNTED
        ],
        "reinstated": {name: why for name, why in accounts.items() if fates[name] == Fate.COUNTED},
        "corrections": sum(entry.action == Action.CORRECTED for entry in log),
        "reported_pairs": sorted({entry.pair_id for entry in log if entry.action == Action.REPORTED_PAIR}),
    }


def _ending(fate: Fate) -> str:
    return "a replacement counts for the seat" if fate == Fate.REINSTATED_LATE else fate


def _fate(person: dict[str, Any]) -> Fate:
    state, ruling = person["state"], person["decision"]
    if person["counted"]:
        return Fate.COUNTED
    if ruling == Action.EXCLUDED:
        return Fate.EXCLUDED
    if state == SittingState.RATING:
        return Fate.UNFINISHED if person["items"] else Fate.NO_ANSWERS
    if state == SittingState.FINISHED:
        return Fate.REINSTATED_LATE if ruling else Fate.SECOND
    return {SittingState.ERASED: Fate.ERASED, SittingState.WITHDRAWN: Fate.WITHDREW}.get(state, Fate.MARKED)

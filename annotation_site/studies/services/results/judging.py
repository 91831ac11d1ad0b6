"""Having models answer a stored study's questions.

The client is imported late, since the `openai` package would slow the start of every command.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from analysis.errors import InputError, listing, plural
from analysis.kinds import Level
from analysis.llm.endpoints import LISTED, Endpoint, listed_endpoints, listed_names
from analysis.progress import Progress, silent
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Study
from annotation_site.studies.services.fieldwork.status import refuse_imported
from annotation_site.studies.services.results.judges import pairs_to_judge, store_judge

if TYPE_CHECKING:
    from analysis.llm.client import ModelRun

NONE_LISTED = f"No model is listed. The server's operator lists them in a file, and names it in {LISTED}."
SEE_LOG = "The server's log has the cause, so ask its operator."


def judge_study(study: Study, endpoints: Sequence[Endpoint], progress: Progress = silent) -> "ModelRun":
    """Ask the models, and store each that answered every call. The run's rows are only theirs."""
    from analysis.llm.judging import judge_pairs

    pairs, config = judged_pairs(study), study.config
    run = judge_pairs(pairs, config, endpoints, progress)
    whole = [usage.model for usage in run.usage if not usage.missing]
    keys = dict(zip(pairs["pair_id"], pairs["key"].tolist(), strict=True))
    for name in whole:
        store_judge(study, name, run.rows[run.rows["annotator"] == name], keys, config)
    return replace(run, rows=run.rows[run.rows["annotator"].isin(whole)])


def judged_pairs(study: Study) -> pd.DataFrame:
    """As `judge_pairs` takes them, with each one's database `key`."""
    check_judgeable(study)
    fields = ["prompt_id", "kind", "prompt", "source", "reference", "response_a", "response_b"]
    rows = pairs_to_judge(study).values_list("pk", "name", *fields)
    return pd.DataFrame(list(rows), columns=["key", "pair_id", *fields])


def check_judgeable(study: Study) -> None:
    refuse_imported(study)
    if study.state == Study.State.DRAFT:
        raise Refused(f"{study.name} is a draft, so its pairs and questions may change. Open it first.")


def calls_per_judge(study: Study) -> int:
    """At most, before any is asked again. Equal questions share a call, and a kept reply needs none."""
    questions = sum(scale.level != Level.TEXT for scale in study.config.scales)
    return pairs_to_judge(study).count() * questions * (2 if study.config.design.swap_sides else 1)


# For accounts, who choose by name among the operator's endpoints and learn nothing else about them.


def offered_models() -> list[str]:
    with _cause_only_in_log("The operator's list of models cannot be read."):
        return listed_names()


def models_for(study: Study) -> list[str]:
    """Those that may judge this study. If there are none, the refusal says why."""
    check_judgeable(study)
    if not (offered := offered_models()):
        raise Refused(NONE_LISTED)
    return offered


def check_request(study: Study, models: Sequence[str]) -> None:
    from analysis.llm.client import check_call_count

    offered = models_for(study)
    if not models or not set(models) <= set(offered):
        raise InputError(f"Choose one or more of the listed models: {listing(offered, most=30)}.")
    check_call_count(calls_per_judge(study) * len(models), "Choose fewer models.")


def judge_with_listed(study: Study, models: Sequence[str], progress: Progress) -> None:
    """A job's work."""
    check_request(study, models)
    with _cause_only_in_log("The models could not be asked."):
        run = judge_study(study, listed_endpoints(models), progress)
    if short := [usage for usage in run.usage if usage.missing]:
        logging.getLogger(__name__).error("\n".join(usage.shortfall for usage in short))
        counts = [
            f"{usage.model} gave no reply to {usage.missing:,} of {plural(usage.calls, 'call')}, "
            "so its answers are not stored."
            for usage in short
        ]
        raise Refused(" ".join([*counts, SEE_LOG, "Another try makes only the missing calls."]))


@contextmanager
def _cause_only_in_log(problem: str) -> Iterator[None]:
    """The client's errors are for the operator: they can name a file, an address or a key's variable."""
    try:
        yield
    except Refused:
        raise
    except InputError as error:
        logging.getLogger(__name__).error("%s %s", problem, error)
        raise Refused(f"{problem} {SEE_LOG}") from None

"""The model judges that a study has stored. `judging` asks them."""

import json
from collections.abc import Mapping
from datetime import datetime
from hashlib import sha256
from operator import attrgetter
from typing import Any, NamedTuple

import pandas as pd
from django.db import transaction
from django.db.models import Count, Q, QuerySet

from analysis.config.settings import StudyConfig
from analysis.kinds import PAIRS_IN_USE
from analysis.tables.judges import BLANK
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import Judge, JudgedPair, Pair, Study
from annotation_site.studies.services.batches import insert_in_batches
from annotation_site.studies.services.cleanup import discard, discarded_unless_attached

# The wording that a judge reads, apart from the scales' and the rounds' own.
WORDING = {"instructions", "prompt", "source", "reference", "response", "response_a", "response_b"}


class JudgeSummary(NamedTuple):
    name: str
    created_at: datetime
    pairs: int  # Those of `pairs_to_judge` whose present questions it has answered.
    pairs_missing: int
    blanks: int


def pairs_to_judge(study: Study) -> QuerySet[Pair]:
    return study.pairs.filter(kind__in=PAIRS_IN_USE, left_out="")


def store_judge(
    study: Study, name: str, rows: pd.DataFrame, pair_keys: Mapping[str, int], config: StudyConfig
) -> None:
    """Replace a judge's answers, all at once. `pair_keys` and `config` are those that it was asked with."""
    if not set(pair_keys.values()) <= set(study.pairs.values_list("pk", flat=True)):
        raise Refused("The study's pairs changed while they were being judged. Try again.")
    by_pair: dict[str, list[list[object]]] = {}
    cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
    for pair, values in zip(rows["pair_id"], cells, strict=True):
        by_pair.setdefault(pair, []).append(values)
    columns = [[column, str(dtype)] for column, dtype in rows.dtypes.items()]
    reasons = rows.filter(items=[scale.name + BLANK for scale in config.scales])
    blanks = int(reasons.ne("").sum().sum())
    judge = Judge.objects.create(name=name, questions=_digest(config), columns=columns, blanks=blanks)
    with discarded_unless_attached(staged := Judge.objects.filter(pk=judge.pk)):
        insert_in_batches(
            JudgedPair(judge=judge, pair_id=pair_keys[pair], rows=values) for pair, values in by_pair.items()
        )
        with transaction.atomic():
            study.lock()
            discard(study.judges.filter(name=name))
            staged.update(study=study)


def judge_rows(study: Study) -> pd.DataFrame:
    """The bundle's `judges`. Answers to questions that have changed since are left out."""
    frames = []
    for judge in sorted(study.judges.filter(questions=_digest(study.config)), key=attrgetter("name")):
        answered = judge.pairs.filter(pair__in=pairs_to_judge(study)).order_by("pair_id")
        rows = [row for orders in answered.values_list("rows", flat=True) for row in orders]
        dtypes = dict(judge.columns)
        frames.append(pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def judge_summaries(study: Study) -> list[JudgeSummary]:
    pairs = pairs_to_judge(study)
    total, current = pairs.count(), Q(pairs__pair__in=pairs, questions=_digest(study.config))
    return [
        JudgeSummary(judge.name, judge.created_at, judge.answered, total - judge.answered, judge.blanks)
        for judge in study.judges.annotate(answered=Count("pairs", filter=current)).order_by("id")
    ]


def remove_judge(study: Study, name: str) -> None:
    if not discard(study.judges.filter(name=name)):
        raise NotFound(f"The study has no judge {name!a:.100}.")


def _digest(config: StudyConfig) -> str:
    asked: dict[str, Any] = {"scales": True, "rounds": True, "design": {"swap_sides"}, "text": WORDING}
    # Without defaults, so that a setting which a later release adds outdates no judge.
    settings = config.model_dump(mode="json", include=asked, exclude_defaults=True)
    types = [config.kind, *(scale.model_dump()["type"] for scale in config.scales)]
    return sha256(json.dumps([types, settings], sort_keys=True).encode()).hexdigest()

"""A study as a bundle, which is all that a report ever reads."""

import json
from typing import Any

import pandas as pd

import analysis
from analysis.tables.bundle import COLUMNS, FORMAT, Bundle
from annotation_site.studies.models import Answer, Sitting, Study
from annotation_site.studies.services.fieldwork import review
from annotation_site.studies.services.fieldwork.ratings import rated_items
from annotation_site.studies.services.setup.scores import score_table

TIME = "%Y-%m-%dT%H:%M:%SZ"


def export_study(study: Study, recruiter_ids: bool = False) -> Bundle:
    """Takes no lock. Sittings are read before answers, so every counted sitting is whole."""
    study.refresh_from_db()
    sittings = list(study.sittings.select_related("seat"))
    items = rated_items(study=study, state__in=Sitting.EXPORTED_STATES)
    sittings = [sitting for sitting in sittings if sitting.pk in items or not sitting.finished_at]
    scales = [scale.name for scale in study.config.scales]
    ratings = [
        (
            *(sitting.pseudonym, item.pair_id, item.prompt_id, item.kind),
            sitting.counted and not item.left_out,
            *map(item.ratings.get, scales),
        )
        for sitting in sittings
        for _, item in sorted(items[sitting.pk].items())
    ]
    pairs = study.pairs.in_use()
    return Bundle(
        ratings=_frame("ratings", ratings, dict.fromkeys(scales, "Int64")).astype({"counted": bool}),
        trials=_trials(study, sittings),
        annotators=_annotators(
            study, sittings, review.all_flags(study.config, sittings, items), recruiter_ids
        ),
        pairs=_frame("pairs", list(pairs.values_list("name", *COLUMNS["pairs"][1:]))).astype(
            {"stratum": "Int64"}
        ),
        scores=score_table(study),
        manifest=_manifest(study, sittings),
    )


def _frame(table: str, rows: list[Any], more: dict[str, str] | None = None) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*COLUMNS[table], *(more or {})]).astype(more or {})


def _trials(study: Study, sittings: list[Sitting]) -> pd.DataFrame:
    answers = Answer.objects.exported(study).order_by("sitting_id", "round", "item__position")
    fields = ("round", "item__position", "item__pair__name", "item__kind", "item__swapped", "seconds")
    trials = _frame("trials", list(answers.values_list("sitting", *fields, "submitted_at")))
    trials["annotator"] = trials["annotator"].map({sitting.pk: sitting.pseudonym for sitting in sittings})
    trials["submitted_at"] = pd.to_datetime(trials["submitted_at"], utc=True).dt.strftime(TIME)
    return trials.dropna(subset="annotator").astype({"swapped": bool, "seconds": float}).round({"seconds": 3})


def _annotators(
    study: Study, sittings: list[Sitting], flags: dict[int, dict[str, str]], recruiter_ids: bool
) -> pd.DataFrame:
    events = study.events.filter(action__in=review.DECISIONS)
    last_decisions = {event.sitting_id: (event.action, event.reason) for event in events}
    rows = [
        (
            *(sitting.pseudonym, sitting.seat.number, sitting.state, sitting.counted),
            " ".join(flags.get(sitting.pk, ())),
            *last_decisions.get(sitting.pk, ("", "")),
            *(
                moment.strftime(TIME) if moment else ""
                for moment in (sitting.consented_at, sitting.finished_at)
            ),
            sitting.comment,
        )
        for sitting in sittings
    ]
    annotators = _frame("annotators", rows).astype({"counted": bool})
    if recruiter_ids:
        ids = dict(study.participants.values_list("sitting", "recruiter_id"))
        annotators["recruiter_id"] = [ids.get(sitting.pk, "") for sitting in sittings]
    return annotators


def _manifest(study: Study, sittings: list[Sitting]) -> dict[str, Any]:
    seats, counted = study.seats.count(), sum(sitting.counted for sitting in sittings)
    withdrawn = [sitting for sitting in sittings if sitting.state == Sitting.State.WITHDRAWN]
    return {
        "format": FORMAT,
        "pairjury": analysis.__version__,
        "study": study.name,
        "simulated": study.simulated,
        "finished": counted == seats > 0,
        "seats": seats,
        "seats_counted": counted,
        "withdrawn": {
            "annotators": len(withdrawn),
            "answers": sum(sitting.answered for sitting in withdrawn),
        },
        "seed": study.config.design.seed,
        # A bundle gets published, and the recruiting codes and addresses grant pay.
        "settings": _sorted(study.config.model_dump(mode="json", exclude={"recruiting"})),
        "wording": _sorted(study.config.text.model_dump(mode="json")),
        "admission": _admission(study, len(sittings)),
        "notes": study.notes,
        "metrics": {m["name"]: {"signature": m["signature"], "note": m["note"]} for m in study.metrics},
    }


def _sorted(settings: dict[str, Any]) -> dict[str, Any]:
    """PostgreSQL reorders the keys of stored JSON, and both databases must give the same file."""
    return json.loads(json.dumps(settings, sort_keys=True))


def _admission(study: Study, admitted: int) -> str:
    """How the annotators got in, which says how sure it is that they are different people."""
    if study.simulated:
        return "a simulation"
    invited = study.invitations.exclude(sitting=None).count()
    recruited = study.participants.filter(sitting__invitation=None).count()
    unidentified = admitted - invited - recruited - study.sittings.filter(state=Sitting.State.ERASED).count()
    service = {"prolific": "Prolific", "sona": "SONA"}.get(
        study.config.recruiting.service, "a recruiting service"
    )
    ways = {
        "personal invitations": invited,
        f"{service}, one sitting for each participant id": recruited,
        "an open link, which cannot prove that two annotators are two people": unidentified,
    }
    return " and ".join(way for way, people in ways.items() if people > 0) or "nobody yet"

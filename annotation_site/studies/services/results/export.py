"""A study as a bundle, which is all that a report ever reads."""

import json
from enum import StrEnum
from typing import Any

import pandas as pd
from django.db.models import F, Q

import analysis
from analysis.kinds import RULINGS, Kind, SittingState
from analysis.tables.bundle import COLUMNS, FORMAT, Bundle, bundle_zip
from analysis.tables.formats.workbook import bundle_workbook
from analysis.tables.formats.writer import csv_text
from annotation_site.studies import sql
from annotation_site.studies.models import Answer, Sitting, Study
from annotation_site.studies.services.fieldwork.ratings import Items, assess_sittings, rated_items
from annotation_site.studies.services.fieldwork.status import refuse_imported, screened_out, study_status
from annotation_site.studies.services.results.judges import judge_rows
from annotation_site.studies.services.results.rating_rows import answer_columns, rating_row
from annotation_site.studies.services.setup.pools import stored_pool, stored_weights, with_pool
from annotation_site.studies.services.setup.scores import score_table
from annotation_site.studies.services.subprocesses import call

TIME = "%Y-%m-%dT%H:%M:%SZ"
# A larger export takes long enough to hold up annotators, so it gets a process of its own.
ANSWERS_EXPORTED_AT_ONCE = 1000


class ExportFile(StrEnum):
    RATINGS = "csv"
    BUNDLE = "zip"
    WORKBOOK = "xlsx"


def export_study(study: Study, recruiter_ids: bool = False, survey: bool = False) -> Bundle:
    refuse_imported(study)
    with sql.snapshot():
        study.refresh_from_db()
        sittings = list(study.sittings.select_related("seat"))
        items = rated_items(Answer.objects.exported(study))
        weights = stored_weights(study)
        ratings = [
            rating_row(study.config, s.pseudonym, item, weights)
            for s in sittings
            for item in items[s.pk].values()
        ]
        columns = answer_columns(study.config, weighted=bool(weights))
        blanks = {name: "" for name, dtype in columns.items() if dtype == "str"}
        pairs = list(study.pairs.in_use().values_list("name", *COLUMNS["pairs"][1:-1], "wave__number"))
        return Bundle(
            ratings=_frame("ratings", ratings, columns).astype({"counted": bool}).fillna(blanks),
            trials=_trials(study),
            annotators=_annotators(study, sittings, items, recruiter_ids).assign(
                **_survey_columns(study, sittings) if survey else {}
            ),
            pairs=_frame("pairs", pairs).astype({"stratum": "Int64", "wave": "Int64"}),
            scores=with_pool(score_table(study), stored_pool(study)),
            decisions=_decisions(study),
            manifest=_manifest(study, sittings, columns),
            judges=judge_rows(study),
        )


def export_file(study: Study, kind: ExportFile, recruiter_ids: bool = False, survey: bool = False) -> bytes:
    large = study_status(study).answers > ANSWERS_EXPORTED_AT_ONCE
    return call(_export_file, study, kind, recruiter_ids, survey, in_subprocess=large)


def _export_file(study: Study, kind: ExportFile, recruiter_ids: bool, survey: bool) -> bytes:
    bundle = export_study(study, recruiter_ids, survey)
    if kind == ExportFile.RATINGS:
        return csv_text(bundle.as_written().ratings).encode()
    return bundle_zip(bundle) if kind == ExportFile.BUNDLE else bundle_workbook(bundle)


def _frame(table: str, rows: list[Any], more: dict[str, str] | None = None) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*COLUMNS[table], *(more or {})]).astype(more or {})


def _trials(study: Study) -> pd.DataFrame:
    answers = Answer.objects.exported(study).order_by("sitting_id", "round", "item__position")
    fields = ("round", "item__position", "item__pair__name", "item__kind", "item__swapped", "seconds")
    trials = _frame("trials", list(answers.values_list("sitting__pseudonym", *fields, "submitted_at")))
    trials["submitted_at"] = pd.to_datetime(trials["submitted_at"], utc=True).dt.strftime(TIME)
    return trials.astype({"swapped": bool, "seconds": float}).round({"seconds": 3})


def _decisions(study: Study) -> pd.DataFrame:
    """The log, without account names. What someone said or answered before withdrawing stays out."""
    withdrawn = Q(sitting__state=SittingState.WITHDRAWN, pair__isnull=False)
    rows = [
        (event.at.strftime(TIME), event.action, event.annotator, event.pair_name, event.by, event.reason)
        for event in study.events.exclude(withdrawn).annotate(
            annotator=F("sitting__pseudonym"), pair_name=F("pair__name")
        )
    ]
    return _frame("decisions", rows).fillna("").astype(str)


def _annotators(study: Study, sittings: list[Sitting], items: Items, recruiter_ids: bool) -> pd.DataFrame:
    assessments = assess_sittings(study, sittings, items)
    rulings = {e.sitting_id: (e.action, e.reason) for e in study.events.filter(action__in=RULINGS)}
    rows = [
        (
            *(sitting.pseudonym, sitting.seat.number, sitting.state, sitting.counted),
            " ".join(assessments[sitting.pseudonym].flags),
            *rulings.get(sitting.pk, ("", "")),
            *(at.strftime(TIME) if at else "" for at in (sitting.consented_at, sitting.finished_at)),
            *(sitting.comment, 0 if sitting.state == SittingState.WITHDRAWN else sitting.checks_failed),
        )
        for sitting in sittings
    ]
    annotators = _frame("annotators", rows).astype({"counted": bool})
    if recruiter_ids:
        ids = dict(study.participants.values_list("sitting", "recruiter_id"))
        annotators["recruiter_id"] = [ids.get(sitting.pk, "") for sitting in sittings]
    return annotators


def _survey_columns(study: Study, sittings: list[Sitting]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for question in study.config.survey:
        for sitting in sittings:
            given = question.name in sitting.survey and sitting.state != SittingState.WITHDRAWN
            cells = question.export(sitting.survey[question.name]) if given else {}
            for column in question.columns:
                columns.setdefault(f"survey_{column}", []).append(str(cells.get(column, "")))
    return columns


def _manifest(study: Study, sittings: list[Sitting], columns: dict[str, str]) -> dict[str, Any]:
    seats, counted = study.seats.count(), sum(sitting.counted for sitting in sittings)
    withdrawn = [sitting for sitting in sittings if sitting.state == SittingState.WITHDRAWN]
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
        "screened_out": screened_out(study).count(),
        "survey": [
            {
                "name": question.name,
                "question": question.question,
                "summary": question.summary([s.survey[question.name] for s in sittings if s.counted]),
            }
            for question in study.config.survey
        ],
        "columns": columns,
        "waves": [
            {
                "number": wave.number,
                "seats": wave.seats.count(),
                "added_pairs": wave.pairs.filter(kind=Kind.MAIN).count(),
                "added_raters": wave.added_raters,
                "looked": wave.looked,
            }
            for wave in study.waves.all()
        ],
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
    invited = study.invitations.filter(sitting__applicant=False).count()
    recruited = study.participants.filter(sitting__applicant=False, sitting__invitation=None).count()
    unidentified = admitted - invited - recruited - study.sittings.filter(state=SittingState.ERASED).count()
    service = {"prolific": "Prolific", "sona": "SONA"}.get(
        study.config.recruiting.service, "a recruiting service"
    )
    ways = {
        "personal invitations": invited,
        f"{service}, one sitting for each participant id": recruited,
        "an open link, which cannot prove that two annotators are two people": unidentified,
    }
    return " and ".join(way for way, people in ways.items() if people > 0) or "nobody yet"

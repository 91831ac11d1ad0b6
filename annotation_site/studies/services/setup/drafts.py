"""Changing a study's files, settings and pairs, which is possible until the first person consents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Sum

from analysis.config.files import parse_config
from analysis.config.pitfalls import pitfall, refuse_pitfalls
from analysis.config.settings import StudyConfig
from analysis.errors import InputError
from analysis.kinds import Kind
from analysis.limits import MAX_UPLOAD_BYTES
from analysis.metrics.catalog import score_columns
from analysis.progress import Progress, silent
from analysis.tables.reader import Upload
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import Pair, SourceFile, Study
from annotation_site.studies.services import cleanup
from annotation_site.studies.services.fieldwork.decisions import find_pair
from annotation_site.studies.services.fieldwork.status import refuse_imported
from annotation_site.studies.services.setup import build, plugins, scores, swaps
from annotation_site.studies.services.setup.files import (
    Role,
    check_tables,
    check_texts,
    role_of,
    source_files,
    staged_files,
)

# Settings that can change after the first consent, since they affect neither the questions nor who counts.
NEVER_FROZEN: dict[str, Any] = {"title": True, "recruiting": True, "text": {"contact"}}


def add_files(study: Study, files: Sequence[Upload]) -> list[SourceFile]:
    """Keep readable tables. An imported study has one file in each role, which a new one replaces."""
    replaced = study.files.filter(role__in=[role_of(file) for file in files] if study.imported else [])
    kept = study.files.exclude(pk__in=replaced).aggregate(size=Sum("size"))["size"] or 0
    if kept + sum(len(file.content) for file in files) > MAX_UPLOAD_BYTES:
        command = "analyze" if study.imported else "create"
        raise InputError(
            f"A study's uploads may total {MAX_UPLOAD_BYTES // 10**6} MB. Use `pairjury {command}` for more."
        )
    check_tables(files)
    with staged_files(files) as stored, transaction.atomic():
        allow_change_of_files(study)
        cleanup.discard(replaced)
        stored.update(study=study)
        return list(stored)


@transaction.atomic
def remove_file(study: Study, file_id: int) -> None:
    allow_change_of_files(study)
    if study.files.filter(pk=file_id, role=Role.RATINGS).exists():
        raise Refused("The ratings cannot be removed. Upload others in their place, or delete the study.")
    if not cleanup.discard(study.files.filter(pk=file_id)):
        raise NotFound("The study has no such file.")


def allow_change_of_files(study: Study) -> None:
    """Lock the study, and discard any pairs that were drawn from its files."""
    if study.imported:
        study.lock()
    else:
        _start_over(study)


def set_columns(study: Study, columns: Mapping[str, str]) -> None:
    """Say which of the files' headers are which. A mistake in any row is reported now."""
    check_buildable(study)
    check_texts(source_files(study), columns, study.config)
    with transaction.atomic():
        study.lock()
        if columns != study.columns:
            _start_over(study)
            study.columns = dict(columns)
            study.save()


@transaction.atomic
def change_settings(study: Study, requested: Mapping[str, Any]) -> None:
    """Replace all that the researcher set. A change to `design` or `metrics` calls for a new build."""
    wanted = parse_config(requested)
    score_columns(wanted.metrics.include, wanted.metrics.encoders, scores.own_metrics(study))
    study.lock()
    before = parse_config(study.requested)
    if pitfall(wanted) != pitfall(before):
        refuse_pitfalls(wanted)
    redraw = calls_for_redraw(study, wanted)
    # The default wording depends on the recruiting service, which may change after the wording has frozen.
    same_service = parse_config({**requested, "recruiting": study.requested.get("recruiting", {})})
    if redraw or _frozen_part(same_service) not in (_frozen_part(before), _frozen_part(study.config)):
        _require_unfrozen(study)
    if redraw and study.seats.exists():
        check_buildable(study)
        _start_over(study)
    study.requested = wanted.model_dump(mode="json", exclude_unset=True)
    if study.frozen_at:
        text = study.config.text.model_copy(update={"contact": wanted.text.contact})
        changes = {"title": wanted.title, "recruiting": wanted.recruiting, "text": text}
        wanted = study.config.model_copy(update=changes)
    elif study.seats.exists():
        wanted = wanted.model_copy(update={"design": study.config.design, "metrics": study.config.metrics})
    build.store_config(study, wanted)


@transaction.atomic
def amend_settings(study: Study, changes: Mapping[str, Any]) -> None:
    """Change some settings and keep the rest. None returns a setting to its default."""
    study.lock()
    change_settings(study, merged(study.requested, changes))


def amended(study: Study, changes: Mapping[str, Any]) -> StudyConfig:
    """What `amend_settings` would ask for."""
    return parse_config(merged(study.requested, changes))


def merged(old: Any, change: Any) -> Any:
    """Settings with a change laid over them. None removes a key, and a list is replaced whole."""
    if not isinstance(change, Mapping):
        return change
    old = old if isinstance(old, Mapping) else {}
    kept = {key: value for key, value in old.items() if key not in change}
    return kept | {key: merged(old.get(key), value) for key, value in change.items() if value is not None}


def calls_for_redraw(study: Study, wanted: StudyConfig) -> bool:
    # A default may shrink to fit the data and a set number may not, so setting its value is a change.
    same_request = wanted.design.model_dump(exclude_unset=True) == study.requested.get("design", {})
    same_design = same_request or wanted.design == study.config.design
    # A study keeps the metric settings that it was built with, even where a default has changed since.
    same_metrics = wanted.metrics.model_dump(exclude_unset=True) == study.requested.get("metrics", {})
    # The scales decide how pairs are sampled, and whether there are catch pairs by default.
    before = parse_config(study.requested)
    same_kind = wanted.kind == before.kind and (not same_request or wanted.design == before.design)
    if wanted.seated_gold.keys() != before.seated_gold.keys():
        return True
    return not (same_design and same_kind and (same_metrics or wanted.metrics == study.config.metrics))


def check_buildable(study: Study) -> None:
    _require_unfrozen(study)
    if not study.files.exists():
        raise Refused("The study has no files to draw pairs from. Upload responses or pairs first.")
    plugins.refuse_losing_plugins(study)


def build_design(study: Study, progress: Progress = silent) -> None:
    """Draw the design from the study's files and settings. A job's work."""
    check_buildable(study)
    inputs = _build_inputs(study)
    drawn = build.draw_blueprint(source_files(study), study.columns, parse_config(study.requested), progress)
    drawn = swaps.without_rejected(drawn, study)
    with build.staged_wave(drawn) as wave, transaction.atomic():
        study.lock()
        _require_unfrozen(study)
        if _build_inputs(study) != inputs:
            raise Refused("The files or settings changed while the design was being built. Build it again.")
        # The wording or recruiting may have been edited meanwhile, and no pair depends on them.
        config = parse_config(study.requested).model_copy(update={"design": drawn.config.design})
        build.attach_design(study, wave, replace(drawn, config=config))


def swap_pair(study: Study, name: str) -> Pair:
    """Replace an unsuitable main or halo pair by a spare that keeps the balance, and seat the pairs anew."""
    return find_pair(study, _take_out(study, name, may_drop=False) or "")


def drop_pair(study: Study, name: str) -> None:
    """As `swap_pair`, but with no spare left the design shrinks, and so does a number that was set."""
    _take_out(study, name, may_drop=True)


def _take_out(study: Study, name: str, may_drop: bool) -> str | None:
    study.refresh_from_db()
    _require_unfrozen(study)
    if study.waves.count() > 1:
        raise Refused("The study has been extended, so its seats are fixed. Leave the pair out instead.")
    unsuitable, drawn, before = find_pair(study, name), build.stored_blueprint(study), _version(study)
    if unsuitable.kind == Kind.GOLD:
        raise Refused("A gold item is one of the settings. Remove it there.")
    if not may_drop and not swaps.has_spare(drawn, name):
        raise swaps.NoSpare(f"No spare is left to replace {name}. Drop it instead, or add more texts.")
    asked = study.requested.get("design", {})
    drawn, successors = swaps.without_pairs(drawn, [unsuitable], asked)
    with build.staged_wave(drawn) as wave, transaction.atomic():
        study.lock()
        _require_unfrozen(study)
        if _version(study) != before:
            raise Refused("The study changed while the pair was being replaced. Try again.")
        for event in (
            study.events.exclude(pair=None).exclude(pair__name__in=successors).select_related("pair")
        ):
            event.pair = wave.pairs.get(name=event.pair and event.pair.name)
            event.save()
        swaps.rejection(unsuitable, study).save()
        if fewer := swaps.lowered(asked, drawn.config.design):
            study.requested = merged(study.requested, {"design": fewer})
        build.attach_design(study, wave, drawn)
    return successors[name]


def _version(study: Study) -> tuple[object, ...]:
    return study.revision, study.changes, study.metrics, study.waves.count()


def _build_inputs(study: Study) -> tuple[object, ...]:
    files, wanted = list(study.files.values_list("pk")), parse_config(study.requested)
    set_by_researcher = study.requested.get("design", {}), study.requested.get("metrics", {})
    # The scales decide the kind of study, and with it the design's defaults.
    added_and_removed = list(wanted.seated_gold), study.rejected_pairs.count()
    return files, study.columns, set_by_researcher, wanted.kind, wanted.design, added_and_removed


def _frozen_part(config: StudyConfig) -> dict[str, Any]:
    return config.model_dump(exclude=NEVER_FROZEN | {"design": True})


def _require_unfrozen(study: Study) -> None:
    refuse_imported(study)
    if study.frozen_at:
        raise Refused(
            "Someone has consented to this study, so its texts, wording, design and quality rules are "
            "frozen. Clone it to change them."
        )


def _start_over(study: Study) -> None:
    study.lock()
    _require_unfrozen(study)
    build.discard_design(study)
    study.state = Study.State.DRAFT
    build.store_config(study, parse_config(study.requested))

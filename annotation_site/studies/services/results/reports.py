"""Reports kept in the database, so that every host can serve them."""

import json
import shutil
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from django.db import transaction

import analysis
from analysis.kinds import SittingState
from analysis.metrics.own_scores import with_own_scores
from analysis.progress import Progress, silent
from analysis.tables.bundle import write_bundle
from analysis.tables.reader import Upload
from analysis.tables.scores import read_scores
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import Report, Study
from annotation_site.studies.services.results.export import export_study
from annotation_site.studies.services.setup.files import source_files
from annotation_site.studies.services.setup.readings import analysis_inputs

if TYPE_CHECKING:
    from analysis.report.results import Results


def check_reportable(study: Study) -> None:
    if not study.imported and not study.sittings.filter(counted=True).exists():
        raise Refused(f"No annotator of {study.name} counts yet. Wait for someone to finish.")


def write_report(study: Study, folder: Path, metrics: Upload | None = None, **options: Any) -> "Results":
    """Export, then analyse. The options are those of `analysis.analyze`."""
    check_reportable(study)
    if study.imported:
        ratings, scores, texts, reading = analysis_inputs(source_files(study))
        options |= reading.model_dump(exclude_defaults=True)
        return analysis.analyze(ratings, metrics or scores, texts=texts, out=folder, **options)
    bundle = export_study(study)
    results = analysis.analyze(bundle, metrics, out=folder, **options)
    if metrics:  # So that the bundle beside the report gives that report again.
        bundle, _ = with_own_scores(bundle, read_scores(metrics).frame, Path(metrics.name).name)
    write_bundle(bundle, folder / "bundle")
    return results


def build_report(study: Study, progress: Progress = silent, keep_in: Path | None = None) -> Report:
    """Write a report and store it. A job's work."""
    erased = study.sittings.filter(state=SittingState.ERASED)
    study.refresh_from_db()
    erased_before, version = erased.count(), data_version(study)
    with TemporaryDirectory() as scratch:
        folder = keep_in or Path(scratch, "report")
        write_report(study, folder, progress=progress)
        html = (folder / "report.html").read_text(encoding="utf-8")
        archive = Path(shutil.make_archive(f"{scratch}/archive", "zip", folder)).read_bytes()
    with transaction.atomic():
        study.lock()
        if erased.count() != erased_before:
            raise Refused("Someone was erased while the report was being built. Build it again.")
        return Report.objects.create(study=study, html=html, archive=archive, data_version=version)


def data_version(study: Study) -> str:
    """Changes when someone finishes or leaves, and with each decision, wave, metric, judge or file."""
    files = list(study.files.values_list("pk", "options"))
    state = [study.changes, study.metrics, study.waves.count(), files, list(study.judges.values_list("pk"))]
    return sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()


def is_current(report: Report, version: str) -> bool | None:
    """Whether it was built from this version of the data. None if its release did not record that."""
    return report.data_version == version if report.data_version else None


def find_report(study: Study, report_id: int) -> Report:
    if report := study.reports.defer("html", "archive").filter(pk=report_id).first():
        return report
    raise NotFound("The study has no such report.")

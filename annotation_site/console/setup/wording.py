"""The wording that annotators read, apart from the questions."""

from dataclasses import replace

from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.config.wording import Wording
from analysis.kinds import StudyKind
from annotation_site.console.losses import asks_before_discarding
from annotation_site.console.pages import Request, page
from annotation_site.console.setup.fields import Field, changes_to_save, names_in, setting_fields
from annotation_site.console.setup.translation import still_english
from annotation_site.studies import jobs
from annotation_site.studies.models import Job, Study
from annotation_site.studies.services.setup import drafts

PASSAGES = ["text.consent", "text.instructions", "text.contact"]
# Renaming the sides calls for a choice of `swap_sides`, so they are saved together.
SIDES = ["text.response_a", "text.response_b", "design.swap_sides"]
PHRASES = names_in("text", Wording, without=[*PASSAGES, *SIDES, "text.practice", "text.language"])


def show(request: Request, study: Study) -> HttpResponse:
    return page(request, "wording", study=study, groups=_wording_fields(study), english=still_english(study))


@asks_before_discarding
def save(request: Request, study: Study) -> HttpResponse | str:
    shown = (field for group in _wording_fields(study).values() for field in group)
    drafts.amend_settings(study, changes_to_save(request, shown))
    if study.state != Study.State.DRAFT:
        return "The wording is saved."
    if study.files.exists() and not study.seats.exists():
        jobs.start_job(study, Job.Kind.BUILD)
    return redirect("console:pairs", study.name)


def _wording_fields(study: Study) -> dict[str, list[Field]]:
    title, language = setting_fields(study, ["title", "text.language"])
    return {
        "title": [replace(title, value=study.config.title)],
        "language": [replace(language, label="Language of the annotators' pages")],
        "passages": setting_fields(study, PASSAGES),
        "sides": setting_fields(study, [] if study.config.kind == StudyKind.SINGLE else SIDES),
        "phrases": setting_fields(study, PHRASES),
    }

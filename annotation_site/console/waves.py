"""Extending a study by a wave of new seats."""

from django import forms
from django.http import HttpResponse

from analysis.errors import InputError
from annotation_site.console.pages import Request, page
from annotation_site.studies import jobs
from annotation_site.studies.models import Job, Study
from annotation_site.studies.services.results import overview
from annotation_site.studies.services.setup import waves


class ExtensionForm(forms.Form):
    main_pairs = forms.IntegerField(required=False, min_value=1)
    raters_per_pair = forms.IntegerField(required=False, min_value=1)
    annotators = forms.IntegerField(required=False, min_value=1)


def show(request: Request, study: Study) -> HttpResponse:
    summaries = [waves.wave_summary(wave) for wave in study.waves.all()]
    job = overview.unfinished_job(study, Job.Kind.EXTEND)
    return page(request, "extend", study=study, waves=summaries, job=job)


def extend(request: Request, study: Study) -> str:
    if not (form := ExtensionForm(request.POST)).is_valid():
        raise InputError("Give whole numbers from 1.")
    jobs.start_job(
        study, Job.Kind.EXTEND, **{key: value for key, value in form.cleaned_data.items() if value}
    )
    return "The wave is being drawn. The study's link will admit people to it."

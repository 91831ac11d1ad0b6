"""Annotators' error pages. Their study is unknown or cannot be read, so its wording cannot hold these."""

import tomllib
from importlib.resources import files

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation.trans_real import parse_accept_lang_header

TEXTS = tomllib.loads(files("annotation_site.web").joinpath("annotator_errors.toml").read_text("utf-8"))


def annotator_error(request: HttpRequest, status: int, study_language: str = "") -> HttpResponse:
    """In the study's language if that is known, else in the browser's, else in English."""
    texts = TEXTS["lost" if status == 404 else "unavailable"]
    accepted = [code for code, _ in parse_accept_lang_header(request.headers.get("Accept-Language", ""))]
    wanted = (code.lower().partition("-")[0] for code in [study_language, *accepted])
    language = next((code for code in wanted if code in texts), "en")
    title, advice = texts[language]
    context = {"language": language, "title": title, "advice": advice}
    return HttpResponse(render_to_string("annotator_error.html", context), status=status)

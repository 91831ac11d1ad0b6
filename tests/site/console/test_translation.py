"""A German study, made wholly in the console by following its list of what is still English."""

import re
from html import unescape

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from annotation_site.annotate import sitting
from annotation_site.studies.models import Sitting, Study
from tests.support.annotator import Annotator
from tests.support.api import file
from tests.support.researcher import run_jobs
from tests.support.studies import join, make_study

# Every text becomes this word, so that any other word on a page has escaped translation.
GERMAN = "Übersetzt"
NOT_TEXTS = re.compile(
    r"initial-|joins\.|design\.|(do|csrf\w+|name|type|identical|text\.language|.*wait_hours)$"
)
STILL_ENGLISH = re.compile(r"still read English in:.*?</ul>", re.S)


def translated(form):
    def translate(name, text):
        if name == "labels":
            return "\n".join(f"{GERMAN} {n}" for n, _ in enumerate(text.splitlines()))
        side = {"text.response_a": "A", "text.response_b": "B"}.get(name, "")
        return " ".join([GERMAN, *re.findall(r"\{\w+\}", text), side or str(len(text))])

    return {name: translate(name, texts[-1]) for name, texts in form.items() if not NOT_TEXTS.match(name)}


def other_words(html):
    attributes = re.findall(r'(?:aria-label|placeholder|title|alt)="([^"]*)"', html)
    text = unescape(" ".join([re.sub(r"<[^>]*>", " ", html), *attributes]))
    text = re.sub(r"http\S+|\b[A-Z0-9]{8}\b|\bUTC\b|\ba001\b", "", text)  # Links, codes and times.
    return set(re.findall(r"[^\W\d]{2,}", text)) - {GERMAN}


@pytest.mark.parametrize("template", ["similarity", "preference", "quality"])
def test_annotators_meet_no_english(ada, template):
    rows = [f"{GERMAN} {p},m{m},{GERMAN} {p} {m} {'1 ' * p}" for p in range(8) for m in range(2)]
    responses = file("antworten.csv", "\n".join(["prompt,model,response", *rows]))
    ada.send("/new/", "create", {"name": "pilot", "files": responses, "template": template})
    design = {"design.annotators": "2", "design.raters_per_pair": "2", "quality.instructed_check": "true"}
    if template == "similarity":
        design |= {"design.stratify_by": "jaccard", "rounds": "paper"}
    ada.send("pilot/design/", "save", design | {"include": "length"})
    ada.send("pilot/wording/", "save", {"text.language": "de"})
    for _ in range(10):
        if not (listed := STILL_ENGLISH.search(ada.get("pilot/launch/").text)):
            break
        address = re.search(r'href="([^"]+)"', listed.group()).group(1)
        action = "rounds" if "rounds" in address else "save"
        ada.send(address, action, translated(ada.get(address).forms[action]))
    assert not listed
    run_jobs()
    ada.send("pilot/launch/", "open")

    link = f"/s/{Study.objects.get().secret}/"
    person = Annotator(link).go_to(2)
    own = person.form.action
    person.post(own, person.form.hidden).get(f"{own}previous/").get(own).finish()
    Sitting.objects.update(due_at=timezone.now())
    person.get(own).finish()
    assert Sitting.objects.get().state == "finished"
    leaver = Annotator(link).post(f"{link}decline/").get(link).go_to(1)
    leaver.post(f"{leaver.form.action}withdraw/")
    ada.send("pilot/launch/", "close")
    for response in [*person.responses, *leaver.responses, *Annotator(link).responses]:
        html = response.content.decode()
        assert '<html lang="de"' in html and not other_words(html)


def test_error_pages_are_in_the_studys_language_or_else_the_browsers(ada, monkeypatch):
    study = make_study(text={"language": "de-AT"})
    token, german = join(study), Client(headers={"Accept-Language": "gsw, de;q=0.9, en;q=0.8"})
    assert "führt zu keiner Studie" in Annotator("/s/unknown/", german).html
    assert "führt zu keiner Studie" in Annotator(f"/s/{study.secret}/).").html
    assert "does not lead to a study" in Annotator("/s/unknown/").html

    german.raise_request_exception = False
    for error, client, status in [(OperationalError, Client(), 503), (ZeroDivisionError, german, 500)]:

        def fail(*arguments, error=error, **options):
            raise error

        monkeypatch.setattr(sitting, "due_page", fail)
        person = Annotator(f"/a/{token}/", client)
        assert person.status == status and 'lang="de"' in person.html and "nicht gespeichert" in person.html

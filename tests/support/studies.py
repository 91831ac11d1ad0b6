"""Studies of made-up responses, built without any model, and people who rate them through the services."""

import json
from functools import cache
from random import Random

from analysis.config.files import parse_config
from analysis.tables.reader import Upload
from annotation_site.studies.models import Item, Study
from annotation_site.studies.services.fieldwork import seats
from annotation_site.studies.services.fieldwork.answers import advance
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.fieldwork.steps import instructed_answers
from annotation_site.studies.services.setup import build, lifecycle
from annotation_site.studies.tokens import new_token
from tests.support.responses import made_up_responses, without_models

# Three seats of eight items.
SMALL = {"annotators": 3, "main_pairs": 6, "raters_per_pair": 2, "halo_pairs": 1, "repeats": 1}


def gold(number, qualification=False, **answers):
    """For study.toml's `gold`. By default the right answer is 4 or 5 on `overall`."""
    texts = {"prompt": f"Known {number}", "response_a": f"First {number}", "response_b": f"Second {number}"}
    return texts | {"answers": answers or {"overall": [4, 5]}, "qualification": qualification}


def responses_file():
    return Upload("responses.json", json.dumps(made_up_responses()).encode())


@cache
def _blueprint(settings):
    return build.draw_blueprint([responses_file()], {}, parse_config(json.loads(settings)))


def make_study(name="pilot", owner=None, design=SMALL, **settings):
    """An open study. Pass `design={}` for the default eight seats; other keywords are study.toml's tables."""
    settings = without_models(design, **settings)
    drawn = _blueprint(json.dumps(settings))
    return lifecycle.store_study(
        name, owner, parse_config(settings), [responses_file()], {}, drawn, state="open"
    )


def join(study, recruiter_id=""):
    """Consent as a new person. Returns their token."""
    return seats.admit(seats.Arrival(Study.objects.get(pk=study.pk), None, new_token(), recruiter_id))


def honest(pair_id, kind):
    return 5 if kind == "catch" else Random(pair_id).randint(1, 5)


def careless(pair_id, kind):
    return 1 if kind == "catch" else Random(pair_id + kind + "careless").randint(1, 5)


def rate(token, rater=honest, pairs=None, seconds=40):
    """Go on for that many pairs, or to the end. `rater(pair_id, kind)` gives one answer, or one by scale."""
    place = find_progress(token)
    stop = None if pairs is None else place.answered + pairs
    rows = Item.objects.filter(seat=place.seat_id).values_list("position", "pair__name", "kind")
    items = {position: item for position, *item in rows}
    while place.state == "rating" and not (place.answered == stop and (stop or place.step.stage == "pair")):
        step = place.step
        ratings = instructed_answers(place.config, step)
        if step.stage == "pair":
            value = rater(*items[step.number])
            ratings = value if isinstance(value, dict) else dict.fromkeys(ratings, value)
        place = advance(place, step, ratings, seconds=seconds)
    return place.sitting()


def fill(study):
    """Honest people finish every free seat."""
    while study.sittings.filter(counted=True).count() < study.seats.count():
        rate(join(study))
    study.refresh_from_db()
    return study

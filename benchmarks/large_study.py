"""A study of any size, written straight into the database, for benchmarks and query-count tests.

Its texts, scores and ratings are made up. Every seat has 40 items, so 2,000 seats hold 80,000 answers.
Django is imported inside the functions, since it needs an instance first.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from math import ceil
from random import Random
from tempfile import TemporaryDirectory

from analysis.config.files import parse_config
from analysis.design.items import PlannedItem
from analysis.metrics.catalog import METRICS
from annotation_site.hosting.instance import open_instance

MAIN_PER_SEAT, RATERS, HALO, REPEATS, CATCH = 32, 3, 3, 3, 2
WORDS = ["river", "stone", "garden", "window", "letter", "market", "bridge", "candle", "forest", "harbour"]


@contextmanager
def scratch_instance() -> Iterator[None]:
    """Start Django on an empty SQLite instance that is deleted afterwards."""
    with TemporaryDirectory() as folder:
        os.environ["PAIRJURY_DATA"] = folder
        os.environ.pop("PAIRJURY_DATABASE_URL", None)
        open_instance(create=True)
        yield


def build_large_study(name="large", seats=2000, owner=None, finished=None, words=150):
    """An open study whose first `finished` seats (by default all) are rated and count.

    It needs three seats or more. `words` is the length of a response. As after a real crowd, the flags
    and agreement are stale until `review.refresh`.
    """
    from django.db import transaction

    from annotation_site.studies.models import Study
    from annotation_site.studies.services.setup import build, lifecycle

    main_pairs = ceil(seats * MAIN_PER_SEAT / RATERS)
    config = parse_config({"design": {"annotators": seats, "main_pairs": main_pairs}})
    metrics = [{"name": metric, "signature": f"{metric}|made up", "note": ""} for metric in METRICS]
    lists = [_seat_list(seat, main_pairs) for seat in range(seats)]
    drawn = build.Blueprint(config, list(_pairs(main_pairs, words)), lists, metrics, [])
    with transaction.atomic():
        study = lifecycle.store_study(name, owner, config, blueprint=drawn, state=Study.State.OPEN)
        if finished != 0:
            _rate(study, finished or seats)
    study.refresh_from_db()
    return study


def _seat_list(seat, main_pairs):
    slots = range(seat * MAIN_PER_SEAT, (seat + 1) * MAIN_PER_SEAT)
    main = [PlannedItem(f"main{slot % main_pairs}", "main", bool(slot % 2)) for slot in slots]
    controls = [
        *(PlannedItem(f"halo{number}", "halo", False) for number in range(HALO)),
        *(PlannedItem(f"catch{number}", "catch", False) for number in range(CATCH)),
        *(PlannedItem(item.pair_id, "repeat", not item.swapped) for item in main[:REPEATS]),
    ]
    return [*main[:-1], *controls, main[-1]]


def _pairs(main_pairs, words):
    from annotation_site.studies.models import Pair

    random = Random(0)
    texts = [" ".join(random.choices(WORDS, k=words)).capitalize() + "." for _ in range(500)]
    for kind, count in {"main": main_pairs, "halo": HALO, "catch": CATCH}.items():
        for number in range(count):
            first, second = random.sample(texts, 2)
            shown = {
                "prompt": f"Describe scene {number // 2}.",
                "response_a": first,
                "response_b": first if kind == "catch" else second,
            }
            yield Pair(
                name=f"{kind}{number}",
                kind=kind,
                stratum=1 + number % 4 if kind == "main" else None,
                prompt_id=f"q{number // 2}",
                model_a=f"model-{number % 5}",
                model_b=f"model-{(number + 1) % 5}",
                words=2 * words,
                scores={metric: random.random() for metric in METRICS},
                **shown,
                **{f"{column}_html": f"<p>{text}</p>" for column, text in shown.items()},
            )


def _rate(study, finished):
    from django.db import connection
    from django.utils import timezone

    from annotation_site.studies.models import Answer, Item, Participant, Sitting, Study

    random, now = Random(1), timezone.now()
    done = {"state": "finished", "claim": "holder", "counted": True, "finished_at": now, "stage": "pair"}
    sittings = Sitting.objects.bulk_create(
        Sitting(
            study=study,
            seat=seat,
            pseudonym=f"a{seat.number:03}",
            number=seat.size,
            answered=seat.size,
            seconds=40 * seat.size,
            comment="A made-up comment." if seat.number % 4 == 0 else "",
            **done,
        )
        for seat in islice(study.seats.all(), finished)
    )
    Participant.objects.bulk_create(
        Participant(study=study, sitting=sitting, recruiter_id=f"id{sitting.pk}") for sitting in sittings
    )
    holders = {sitting.seat_id: sitting.pk for sitting in sittings}
    items = Item.objects.filter(seat__sittings__study=study).values_list("id", "seat")
    moment = connection.ops.adapt_datetimefield_value(now)
    answers = Answer.objects.filter(sitting__study=study).values_list("id", "item__pair", "item__kind")

    def value(pair, kind):
        return 5 if kind == "catch" else min(5, max(1, 1 + pair % 5 + random.choice((-1, 0, 0, 1))))

    # Plain SQL: making 320,000 model instances would take most of the time.
    with connection.cursor() as cursor:
        cursor.executemany(
            "INSERT INTO studies_answer (sitting_id, item_id, round, seconds, submitted_at) "
            "VALUES (%s, %s, 1, 40, %s)",
            [(holders[seat], item, moment) for item, seat in items],
        )
        cursor.executemany(
            "INSERT INTO studies_rating (answer_id, scale, value, text) VALUES (%s, %s, %s, '')",
            [
                (answer, scale.name, value(pair, kind))
                for answer, pair, kind in answers
                for scale in study.config.scales
            ],
        )
    Study.objects.filter(pk=study.pk).update(frozen_at=now, changes=finished)


if __name__ == "__main__":
    with scratch_instance():
        started = time.perf_counter()
        built = build_large_study()
        print(f"{built.seats.count():,} seats built and rated in {time.perf_counter() - started:.1f} s")

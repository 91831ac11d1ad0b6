"""Where an annotator stands, and what is in front of them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from django.db import connection

from analysis.config.settings import StudyConfig
from annotation_site.studies import sql
from annotation_site.studies.errors import NotFound
from annotation_site.studies.models import Sitting
from annotation_site.studies.models.study import config_at
from annotation_site.studies.services.fieldwork.steps import Step


@dataclass(slots=True)
class SittingProgress:
    sitting_id: int
    seat_id: int
    size: int
    state: str
    preview: bool
    applicant: bool
    answered: int
    seconds: float
    guest: bool  # Came back with a recruiter's id alone.
    due_at: datetime
    config: StudyConfig
    revision: str  # Names this version of `config`.
    step: Step

    def sitting(self) -> Sitting:
        return Sitting.with_previews.select_related("study").get(pk=self.sitting_id)


class Text(NamedTuple):
    html: str
    raw: str


class Showing(NamedTuple):
    """All that an annotator may learn of an item."""

    prompt: Text
    left: Text
    right: Text
    source: Text = Text("", "")
    reference: Text = Text("", "")


def find_progress(token: str) -> SittingProgress:
    with connection.cursor() as cursor:
        cursor.execute(sql.PROGRESS, [token, token])
        if not (row := cursor.fetchone()):
            raise NotFound("This link does not lead to a study.")
    sitting_id, seat_id, size, state, preview, applicant, answered, seconds = row[:8]
    own_token, due_at, study_id, revision, *step = row[8:]
    return SittingProgress(
        *(sitting_id, seat_id, size, state, bool(preview), bool(applicant), answered, seconds),
        guest=token != own_token,
        due_at=due_at.replace(tzinfo=UTC),  # SQLite keeps no zone.
        config=config_at(study_id, revision),
        revision=revision,
        step=Step(*step),
    )


def showing(progress: SittingProgress, position: int) -> Showing:
    with connection.cursor() as cursor:
        cursor.execute(sql.SHOWING, [progress.seat_id, position])
        *texts, swapped = cursor.fetchone()
    prompt, first, second, *context = map(Text, texts[::2], texts[1::2])
    return Showing(prompt, *((second, first) if swapped else (first, second)), *context)


def is_swapped(progress: SittingProgress, position: int) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(sql.SWAPPED, [progress.seat_id, position])
        return any(row[0] for row in cursor.fetchall())

"""Making a study. The command line, the console and the API all take these steps in this order."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from analysis.config.files import parse_config, read_config, template_settings
from analysis.config.pitfalls import refuse_pitfalls
from analysis.config.settings import StudyConfig
from analysis.errors import InputError
from analysis.metrics.catalog import NO_OWN_METRICS, OwnMetrics, score_columns
from analysis.progress import Progress, silent
from analysis.tables.reader import Upload
from analysis.tables.reading import Reading
from annotation_site.studies.jobs import start_job
from annotation_site.studies.models import Job, Study
from annotation_site.studies.services.setup import drafts, lifecycle
from annotation_site.studies.services.setup.build import draw_blueprint
from annotation_site.studies.services.setup.files import Role, check_tables, check_texts, role_of


class Draw(Enum):
    """When the pairs are drawn."""

    NOW = auto()  # The study opens at once.
    IN_WORKER = auto()
    LATER = auto()  # Once the researcher has chosen the columns.


def starting_config(template: str, settings: Mapping[str, Any], file: Upload | None) -> StudyConfig:
    """A template with some settings changed, or else a study.toml."""
    chosen = drafts.merged(template_settings(template), settings)
    if file and chosen:
        raise InputError("A study.toml holds every setting. Give it, or a template and settings, not both.")
    return read_config(file) if file else parse_config(chosen)


def create_study(
    name: str,
    owner: User | None,
    config: StudyConfig,
    files: Sequence[Upload],
    columns: Mapping[str, str],
    draw: Draw,
    progress: Progress = silent,
    create_database: Callable[[], None] | None = None,
    show_readings: Callable[[list[Reading]], None] | None = None,
    own: OwnMetrics = NO_OWN_METRICS,
) -> Study:
    """Quick checks come before slow work, and a mistake leaves nothing behind.

    Where there is no database yet, `create_database` is called once the design has been drawn.
    """
    (lifecycle.check_spelling if create_database else lifecycle.check_name)(name)
    refuse_pitfalls(config)
    blueprint = None
    if draw == Draw.NOW:
        blueprint = draw_blueprint(files, columns, config, progress, show_readings, own)
    else:
        score_columns(config.metrics.include, config.metrics.encoders)
    if queued := bool(files) and draw == Draw.IN_WORKER:
        check_texts(files, columns, config)
    elif not blueprint:
        check_tables(files)
    if create_database:
        create_database()
    state = Study.State.OPEN if blueprint else Study.State.DRAFT
    study = lifecycle.store_study(name, owner, config, files, columns, blueprint, state=state)
    if queued:
        start_job(study, Job.Kind.BUILD)
    return study


def import_study(name: str, owner: User | None, files: Sequence[Upload]) -> Study:
    """A study of ratings from elsewhere. Any question about its files is left for the researcher."""
    lifecycle.check_name(name)
    if Role.RATINGS not in map(role_of, files):
        raise InputError("Choose the file of ratings.")
    check_tables(files)
    config = parse_config({"title": "Ratings from elsewhere"})
    # Frozen, since it holds people's answers from the start: deleting it then purges their copies too.
    return lifecycle.store_study(
        name, owner, config, files, imported=True, state=Study.State.CLOSED, frozen_at=timezone.now()
    )

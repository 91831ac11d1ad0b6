"""A study remembers which option gave each plug-in's scores, only to say what to run. It loads nothing."""

from collections.abc import Collection

from analysis.errors import listing
from analysis.metrics.catalog import OwnMetrics, metric_for
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Study


def given_by(study: Study) -> dict[str, str]:
    """The option behind each column that a plug-in gave, and behind `NAME` where it stores `NAME_a`."""
    given = {metric["name"]: metric["given_by"] for metric in study.metrics if "given_by" in metric}
    return {entry.name: option for name, option in given.items() if (entry := metric_for(name))} | given


def command(study: Study, start: str, names: Collection[str]) -> str:
    """`start` with the options that supply these metrics."""
    options = given_by(study)
    return " ".join(["pairjury", start, *dict.fromkeys(options[name] for name in names)])


def require_plugins(study: Study, names: Collection[str], own: OwnMetrics, start: str = "") -> None:
    """Refuse work that needs a plug-in of the study's which `own` lacks. `start` is the command to run."""
    if lacking := [name for name in names if name in given_by(study) and name not in own]:
        raise Refused(
            f"The scores of {listing(lacking)} come from a plug-in, which only the command line can name. "
            f"Run: {command(study, start or f'rescore {study.name}', lacking)}"
        )


def refuse_losing_plugins(study: Study) -> None:
    if names := list(given_by(study)):
        raise Refused(
            f"Drawing the pairs again would lose the scores of {listing(names)}, which only the command line "
            f"can compute. Run: {command(study, 'create NEW FILE... --config study.toml', names)}"
        )

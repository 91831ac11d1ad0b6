"""Watching and steering a study: `status`, `open`, `close`, `invite` and `revoke`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analysis.errors import InputError
from analysis.kinds import Action
from analysis.limits import MAX_SEATS
from annotation_site.cli.instance import AsJson, Data, StudyName, named_study
from annotation_site.hosting import instance

if TYPE_CHECKING:
    from annotation_site.studies.models import Study


def status(
    name: Annotated[str | None, typer.Argument(metavar="[STUDY]", help="Default: list all studies.")] = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Show progress, and for one study each annotator with their flags."""
    if name:
        details = _details(named_study(name))
        typer.echo(json.dumps(details, indent=2) if as_json else _describe(details))
        return
    summaries = []
    if instance.exists():
        instance.open_instance()
        from annotation_site.studies.services.accounts.access import visible_studies

        summaries = [_summary(study) for study in visible_studies(None)]
    lines = "\n".join(map(_headline, summaries)) or "There are no studies yet. Run `pairjury create`."
    typer.echo(json.dumps(summaries, indent=2) if as_json else lines)


def open_study(name: StudyName, data: Data = None) -> None:
    """Admit annotators again, after `close` or a pause."""
    study = named_study(name)
    from annotation_site.studies.services.setup import lifecycle
    from annotation_site.web.links import study_link

    lifecycle.open_study(study)
    typer.echo(f"{study.name} is open: {study_link(study)}")


def close_study(name: StudyName, data: Data = None) -> None:
    """Admit nobody new. Whoever has started may finish."""
    study = named_study(name)
    from annotation_site.studies.services.setup import lifecycle

    lifecycle.close_study(study)
    typer.echo(f"{study.name} is closed.")


def invite(
    name: StudyName,
    labels: Annotated[
        list[str] | None, typer.Argument(metavar="[LABEL]...", help="Whom each is for.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=MAX_SEATS, help="Links to make without labels.")] = 1,
    data: Data = None,
) -> None:
    """Print personal links. Each admits one person, from any browser.

    \b
    Examples:
      pairjury invite pilot --count 8
      pairjury invite pilot desk-1 desk-2
    """
    study = named_study(name)
    from annotation_site.studies.services.fieldwork import recruiting
    from annotation_site.web.links import invitation_link

    for invitation in recruiting.invite(study, labels or [""] * count):
        typer.echo(f"{invitation_link(invitation)} {invitation.label}".strip())


def revoke(
    name: StudyName,
    links: Annotated[
        list[str] | None, typer.Argument(metavar="[LINK]...", help="Personal links, or their labels.")
    ] = None,
    study_link_too: Annotated[
        bool, typer.Option("--study-link", help="Replace the study's own link, and print the new one.")
    ] = False,
    data: Data = None,
) -> None:
    """Stop links from admitting anyone. Whoever has started may finish.

    \b
    Examples:
      pairjury revoke pilot desk-2
      pairjury revoke pilot --study-link
    """
    if not (links or study_link_too):
        raise InputError("Give the personal links to revoke, or --study-link.")
    study = named_study(name)
    from annotation_site.studies.services.fieldwork import recruiting
    from annotation_site.web.links import study_link

    for invitation in [recruiting.find_invitation(study, link) for link in links or []]:
        typer.echo(recruiting.revoke(invitation))
    if study_link_too:
        recruiting.replace_link(study)
        typer.echo(f"The old link admits nobody. The new one is {study_link(study)}")


def _summary(study: "Study") -> dict[str, Any]:
    from annotation_site.studies.services.fieldwork.status import study_status
    from annotation_site.web.links import study_link

    progress = study_status(study)
    about = {"study": study.name, "simulated": study.simulated, "link": study_link(study)}
    return about | asdict(progress) | {"advice": progress.advice}


def _details(study: "Study") -> dict[str, Any]:
    from annotation_site.studies.services.fieldwork import payments, review
    from annotation_site.studies.services.fieldwork.status import standing

    review.refresh(study)
    rounds = len(study.config.schedule)
    annotators = [
        {
            "annotator": sitting.pseudonym,
            "seat": sitting.seat.number,
            "state": sitting.state,
            "standing": standing(sitting),
            "counted": sitting.counted,
            "answered": sitting.answered,
            "items": sitting.seat.size * rounds,
            "minutes": round(sitting.seconds / 60, 1),
            "flags": sitting.flags,
        }
        for sitting in study.sittings.select_related("seat")
    ]
    events = study.events.values_list("sitting__pseudonym", "pair__name", "reason")
    return _summary(study) | {
        "alpha_ordinal": study.agreement,
        "code_notes": payments.code_notes(study),
        "annotators": annotators,
        "reported_pairs": [
            {"pair_id": pair, "reason": reason}
            for _, pair, reason in events.filter(action=Action.REPORTED_PAIR)
        ],
        "corrections": [
            {"annotator": who, "pair_id": pair, "change": change}
            for who, pair, change in events.filter(action=Action.CORRECTED)
        ],
    }


def _headline(summary: dict[str, Any]) -> str:
    line = "{study}: {state}, {counted} of {seats} seats done, {rating} rating, {excluded} excluded"
    if summary["screened_out"]:
        line += ", {screened_out} screened out"
    return f"{line.format(**summary)}{' (simulated)' * summary['simulated']}\n{summary['advice']}".strip()


def _describe(details: dict[str, Any]) -> str:
    lines = [_headline(details), f"Link: {details['link']}", *details["code_notes"]]
    if alphas := [
        f"{scale} {value:.2f}" for scale, value in details["alpha_ordinal"].items() if value is not None
    ]:
        lines.append(f"Alpha so far: {', '.join(alphas)}")
    if details["annotators"]:
        lines.append("\nAnnotator  Seat  Standing     Answered  Minutes  Flags")
    for person in details["annotators"]:
        row = "{annotator:9}  {seat:4}  {standing:11}  {answered:4}/{items:<3}  {minutes:7.1f}  ".format(
            **person
        )
        flags = (f"{flag}: {evidence}" for flag, evidence in person["flags"].items())
        lines.append((row + f"\n{' ' * len(row)}".join(flags)).rstrip())
    # An annotator's words are quoted, so that they cannot steer the terminal.
    lines += [
        f"Reported pair {report['pair_id']}: {report['reason']!r}" for report in details["reported_pairs"]
    ]
    lines += ["{annotator} corrected {pair_id} in {change}".format(**each) for each in details["corrections"]]
    return "\n".join(lines)

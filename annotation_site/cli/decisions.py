"""Decisions about people and pairs: `exclude`, `reinstate`, `erase`, `leave-out` and `payments`."""

from typing import Annotated

import typer

from analysis.errors import InputError
from annotation_site.cli.instance import Data, StudyName, named_study

Who = Annotated[
    str, typer.Argument(metavar="ANNOTATOR", help="A pseudonym from `status`, or a recruiter's id.")
]
Reason = Annotated[str, typer.Option(help="Why. It is logged, exported and reported.")]


def exclude(
    name: StudyName,
    people: Annotated[
        list[str],
        typer.Argument(metavar="ANNOTATOR...", help="Pseudonyms, or recruiters' ids."),
    ],
    reason: Reason = "",
    data: Data = None,
) -> None:
    """Stop counting annotators and reopen their seats. Their ratings stay in the export.

    \b
    Example:
      pairjury exclude pilot a003 a007 --reason "answered 5 throughout"
    """
    study = named_study(name)
    from annotation_site.studies.services.fieldwork import decisions

    for sitting in decisions.exclude_several(study, people, reason, actor=None):
        holder = sitting.seat.sittings.filter(claim="holder").first()
        fate = f"is held by {holder.pseudonym}" if holder else "is open for a replacement"
        typer.echo(f"{sitting.pseudonym} is excluded. Seat {sitting.seat.number} {fate}.")


def reinstate(name: StudyName, who: Who, reason: Reason = "", data: Data = None) -> None:
    """Undo an exclusion. If a replacement counts by now, the reinstated person stays uncounted."""
    study = named_study(name)
    from annotation_site.studies.services.fieldwork import decisions, status

    sitting = decisions.reinstate(study, who, reason, actor=None)
    typer.echo(f"{sitting.pseudonym} is reinstated, and is {status.standing(sitting)}.")


def erase(
    name: StudyName,
    who: Who,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    data: Data = None,
) -> None:
    """Delete one person's ratings, survey answers, comment and id for good, as an erasure request demands."""
    study = named_study(name)
    from annotation_site.studies.services.fieldwork import decisions, payments

    sitting = decisions.find_sitting(study, who, applicants=True)
    pseudonym = sitting.pseudonym
    if warning := payments.erasure_warning(sitting):
        typer.echo(warning, err=True)
    if not yes:
        typer.confirm(
            f"Erase {pseudonym} from {study.name}? This cannot be undone (--yes skips this)",
            abort=True,
            err=True,
        )
    decisions.erase(study, pseudonym, actor=None)
    typer.echo(decisions.erasure_message(pseudonym))


def leave_out(
    name: StudyName,
    pair: Annotated[str, typer.Argument(metavar="PAIR_ID")],
    reason: Reason = "",
    undo: Annotated[bool, typer.Option("--undo", help="Analyse the pair again.")] = False,
    data: Data = None,
) -> None:
    """Keep a broken pair out of the analysis.

    \b
    Example:
      pairjury leave-out pilot pk3vq7zt2mxa4 --reason "response B is cut off"
    """
    study = named_study(name)
    from annotation_site.studies.services.fieldwork import decisions

    if undo:
        decisions.restore_pair(study, pair, actor=None)
    else:
        decisions.leave_out_pair(study, pair, reason, actor=None)
    typer.echo(f"{pair} is {'analysed again' if undo else 'left out'}.")


def payments(
    name: StudyName,
    bonus: Annotated[float | None, typer.Option(metavar="AMOUNT", help="Print id,amount lines.")] = None,
    round_: Annotated[
        int | None,
        typer.Option("--round", metavar="N", help="The round to pay. Default: the last."),
    ] = None,
    allow: Annotated[
        int | None, typer.Option(metavar="N", help="Print instead the allow-list for this round.")
    ] = None,
    screened_out: Annotated[
        bool, typer.Option("--screened-out", help="Print instead those who failed the qualification test.")
    ] = False,
    data: Data = None,
) -> None:
    """Print the recruiters' ids of everyone who finished, for bulk approval or bonuses.

    Without a recruiting service, each line is a pseudonym and its code.

    \b
    Examples:
      pairjury payments pilot --round 1
      pairjury payments pilot --allow 2
    """
    if allow is not None and (bonus is not None or round_ is not None or screened_out):
        raise InputError("An allow-list names its own round, and has no bonus. Give --allow alone.")
    study = named_study(name)
    from annotation_site.studies.services.fieldwork.payments import allow_list, payment_list

    found = payment_list(study, round_, bonus, screened_out) if allow is None else allow_list(study, allow)
    for line in found.lines:
        typer.echo(line)
    for note in found.notes:
        typer.echo(note, err=True)

"""Mechanical Turk's batch results: fixed columns, then `Input.*` and `Answer.*`."""

import re
from collections import defaultdict

import numpy as np

from analysis.errors import Remedy, listing
from analysis.tables.columns.spellings import PAIR_SPELLINGS
from analysis.tables.formats.cells import parsed
from analysis.tables.importers.imported import (
    Imported,
    as_columns,
    holds,
    listed,
    reshaped,
    stacked,
    without_rows,
)
from analysis.tables.importers.ratings.controls import chosen_option, merged_options
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.table import Table, header_key, map_distinct

NUMBERED = re.compile(r"(.*?)[\W_]*(\d+)(\D*)")
PLACE = "place in the HIT"


def read(table: Table, options: RatingOptions) -> Imported | None:
    worker, hit = table.find("WorkerId"), table.find("HITId")
    if not worker or not any(header.lower().startswith("answer.") for header in table.headers):
        return None
    table = table.with_frame(table.frame.rename(columns=_usual_case))
    rejected = holds(table, "AssignmentStatus", "rejected")
    if table.find("Reject"):  # Where the requester writes a reason, before uploading the file again.
        rejected = rejected | ~holds(table, "Reject", "", "na", "nan", "false", "0")
    table, notes = without_rows(table, {"rejected row": rejected})
    table, answers = _merged_points(*_answers(table))
    inputs = [header for header in table.headers if header.startswith("Input.")]
    keys = [f"Input.{name}" for name in PAIR_SPELLINGS]
    key = table.find(*keys) or hit
    given, asked = _by_number(inputs), _by_number(answers)
    if len(asked) == len(given):  # One of them may count from 0.
        asked = dict(zip(given, asked.values(), strict=True))
    if len(asked) > 1 and asked.keys() <= given.keys() and not set(options.scales) & set(answers):
        stems = list(given[next(iter(asked))])
        named = [stem for stem in stems if header_key(stem) in map(header_key, [*options.named_key, *keys])]
        if named:
            groups = {number: given[number] | group for number, group in asked.items()}
            table, key = stacked(table, groups, PLACE), named[0]
            answers = list(dict.fromkeys(stem for group in asked.values() for stem in group))
        elif not table.find(*keys):
            numbered = [header for group in asked.values() for header in group.values()]
            remedies = [*(Remedy("pair", stem) for stem in stems[:3]), Remedy("scales", join_list(numbered))]
            raise table.unclear(f"{listing(numbered)} could be several items, or several scales.", remedies)
    columns = {"annotator": worker} | ({"pair_id": key} if key else {})
    for name in ("prompt_id", "model", "model_a", "model_b"):
        columns |= {name: header} if (header := table.find(f"Input.{name}")) else {}
    # `--scales` may name an answer as the file does.
    aliases = {
        n: table.frame[n[7:]].to_numpy() for n in options.scales if n[:7] == "Answer." and n[7:] in answers
    }
    return Imported("an MTurk batch", reshaped(table, aliases), columns, notes, answers)


def _usual_case(header: str) -> str:
    prefix, dot, name = header.partition(".")
    if not dot or prefix.lower() not in ("input", "answer"):
        return header
    return f"{prefix.capitalize()}.{'taskAnswers' if name.lower() == 'taskanswers' else name}"


def _answers(table: Table) -> tuple[Table, list[str]]:
    """The answers in columns of their own names."""
    headers = [header for header in table.headers if header.startswith("Answer.")]
    if "Answer.taskAnswers" in headers:
        forms = map_distinct(table.text("Answer.taskAnswers"), _form).tolist()
        cells = as_columns(table, forms)
        return reshaped(table, cells, drop=["Answer.taskAnswers"]), list(cells)
    controls: dict[str, dict[str, str]] = defaultdict(dict)
    for header in headers:
        name, _, option = header.removeprefix("Answer.").partition(".")
        controls[name][option or "true"] = header
    return merged_options(table, controls), list(controls)


def _merged_points(table: Table, answers: list[str]) -> tuple[Table, list[str]]:
    """Radio buttons may each have a name of their own, as `quality_1` to `quality_5`."""
    controls: dict[str, dict[str, str]] = defaultdict(dict)
    for number, group in _by_number(answers).items():
        for stem, header in group.items():
            controls[stem][number] = header
    for stem, points in controls.items():
        if len(points) < 2 or stem in answers or any(len(table.filled(h)) > 1 for h in points.values()):
            continue
        checked = table.frame[list(points.values())].to_numpy() != ""
        if checked.sum(axis=1).max(initial=0) == 1:
            chosen = np.where(
                checked.any(axis=1), np.array(list(points), dtype=object)[checked.argmax(axis=1)], ""
            )
            table = reshaped(table, {stem: chosen}, drop=points.values())
            answers = [*(header for header in answers if header not in points.values()), stem]
    return table, answers


def _form(cell: str) -> dict[str, str]:
    forms = (form for form in listed(parsed(cell)) if isinstance(form, dict))
    return {name: chosen_option(value) for form in forms for name, value in form.items()}


def _by_number(headers: list[str]) -> dict[str, dict[str, str]]:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for header in headers:
        if found := NUMBERED.fullmatch(header):
            groups[found[2]][found[1] + found[3] or "rating"] = header
    return dict(sorted(groups.items(), key=lambda group: (len(group[0]), group[0])))

"""Simulated ratings and model-written responses, in the shapes of public exports and annotation files."""

import json

import pytest

from analysis.errors import InputError, UnclearFile
from analysis.tables.formats import cells
from analysis.tables.options import RatingOptions
from analysis.tables.ratings import read_ratings
from analysis.tables.reader import Upload
from analysis.tables.scores import read_scores
from analysis.tables.texts import read_texts
from tests.support.layouts import (
    RATING_LAYOUTS,
    RESPONSE_LAYOUTS,
    SCALES,
    as_csv,
    as_lines,
    chat,
    grouped,
    hit,
    potato,
    simulated_ratings,
)

STUDY = simulated_ratings(items=12)
BY_PAIR, BY_PERSON = list(grouped(STUDY, "pair_id")), list(grouped(STUDY, "annotator"))


def answers(row):
    return {scale: row[scale] for scale in SCALES}


def by_item(values, pairs):
    """Each item's ratings, whatever the item, its raters and the scales are called."""
    return sorted(sorted(part.to_numpy().tolist()) for _, part in values.groupby(pairs))


DRAFT = {"value": 1, "user_id": "x", "status": "draft"}
EXPECTED = sorted(sorted([row["meaning"], row["form"]] for row in own) for _, own in BY_PAIR)


def settled(file, questions):
    """The ratings, after taking the first option that each question offers."""
    options = RatingOptions()
    for _ in range(questions):
        with pytest.raises(UnclearFile) as asked:
            read_ratings(file, options)
        options = options.with_remedy(asked.value.remedies[0])
    return read_ratings(file, options)


def survey(people, question):
    """A Qualtrics export. `question` gives the header and the text for a pair's number and a scale's."""
    rows = [
        {"ResponseId": who}
        | {question(n, k)[0]: row[scale] for n, row in enumerate(own, 1) for k, scale in enumerate(SCALES)}
        for who, own in people
    ]
    texts = dict(question(n, k) for n in range(1, len(people[0][1]) + 1) for k in range(2))
    ids = {header: json.dumps({"ImportId": f"QID{n}"}) for n, header in enumerate(texts)}
    return as_csv([{"ResponseId": "Response ID"} | texts, {"ResponseId": "{}"} | ids, *rows])


def argilla_responses(own, scale, **more):
    return [{"value": row[scale], "user_id": row["annotator"], **more} for row in own]


def system_of(pair):
    return {"id": int(pair[1:]) // 2, "system": "ab"[int(pair[1:]) % 2]}


# Each layout, and the number of questions that it raises.
LAYOUTS = {
    "MTurk, a name for each radio button": (0, as_csv([
        hit(r, {"Input.id": r["pair_id"]}
            | {f"Answer.{s}_{n}.on": r[s] == n for s in SCALES for n in range(1, 6)})
        for r in STUDY
    ])),
    "MTurk, rejected in the Reject column": (0, as_csv([
        hit(r, {"Input.id": r["pair_id"], "Reject": why} | {f"Answer.{s}": r[s] for s in SCALES})
        for r, why in [*((r, "") for r in STUDY), (STUDY[0] | {"annotator": "spam"}, "Too fast")]
    ])),
    "MTurk, numbers inside the names and from 0": (1, as_csv([
        hit(own[0], {f"Input.out{n + 1}text": r["pair_id"] for n, r in enumerate(own)}
            | {f"Answer.out{n}{s}": r[s] for n, r in enumerate(own) for s in SCALES})
        for _, own in BY_PERSON
    ])),
    "Qualtrics, Loop & Merge": (0, survey(BY_PERSON, lambda n, k: (f"{n}_Q{k + 5}", f"{n} - {SCALES[k]}"))),
    "Qualtrics, copied blocks": (0, survey(BY_PERSON, lambda n, k: (f"Q{2 * n + k}", SCALES[k]))),
    "Google Forms": (1, as_csv([
        {"Timestamp": who} | {f"Pair {r['pair_id'][1:]} [{s}]": r[s] for r in own for s in SCALES}
        for who, own in BY_PERSON
    ])),
    "Argilla, nested": (0, as_lines(
        {"id": pair, "responses": {s: argilla_responses(own, s) for s in SCALES}} for pair, own in BY_PAIR
    )),
    "Argilla 1": (0, as_lines(
        {"external_id": pair} | {
            s: [*argilla_responses(own, s, status="submitted"), DRAFT]
            for s in SCALES
        }
        for pair, own in BY_PAIR
    )),
    "Argilla, saved by pandas": (0, as_csv([
        {"id": pair} | {f"{s}.responses": [r[s] for r in own] for s in SCALES}
        | {f"{s}.responses.users": [r["annotator"] for r in own] for s in SCALES}
        for pair, own in BY_PAIR
    ])),
    "Potato, multirate and a consent page": (0, as_lines([
        {"user_id": "rater_0", "instance_id": "consent.html", "label_annotations": {"I agree": {"Yes": "1"}}},
        *(potato(r) | {"label_annotations": {"likeness": answers(r)}} for r in STUDY),
    ])),
    "SummEval": (1, as_lines(
        {"id": system_of(pair)["id"], "model_id": system_of(pair)["system"]}
        | {"annotations": [*map(answers, own)]}
        for pair, own in BY_PAIR
    )),
    "Responses within a context, each with lists": (1, as_lines(
        {"context": f"Talk {first}", "responses": [
            {"model": model} | {s: [r[s] for r in own] for s in SCALES}
            for model, (_, own) in zip("ab", BY_PAIR[first : first + 2], strict=True)
        ]}
        for first in range(0, 12, 2)
    )),
    "An id shared by systems": (1, as_csv([system_of(r["pair_id"]) | answers(r) for r in STUDY])),
    "Other lists beside the scales": (0, as_lines(
        {"pair_id": r["pair_id"], "token_ids": [5, 3]} | answers(r) for r in STUDY
    )),
    "The user's turn": (0, as_csv([{"pair_id": r["pair_id"], "user": "Why?"} | answers(r) for r in STUDY])),
    "A scale named agreement": (0, as_csv([
        {"pair_id": r["pair_id"], "meaning": r["meaning"], "agreement": r["form"]} for r in STUDY
    ])),
    "Full-width headers": (0, as_csv([
        {"ｉｔｅｍ": pair} | {f"{s} ｒａｔｅｒ{n}": r[s] for n, r in enumerate(own) for s in SCALES}
        for pair, own in BY_PAIR
    ])),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_first_option_offered_gives_the_ratings(layout):
    questions, file = LAYOUTS[layout]
    found = settled(file, questions)
    values = found.values[sorted(found.values, key=lambda scale: "form" in scale)]
    assert by_item(values, found.keys["pair_id"]) == EXPECTED


def test_few_items_are_not_taken_for_the_scales():
    rows = [
        {"rater": who} | {f"p{n}_{s}": n for n in (1, 2) for s in ("fun", "clear", "apt")} for who in "xy"
    ]
    found = settled(as_csv(rows), 1)
    assert (list(found.values), set(found.keys["pair_id"])) == (["fun", "clear", "apt"], {"p1", "p2"})


def test_label_studio_keeps_the_choices_of_a_lone_annotator():
    rows = [
        {
            "id": n,
            "annotation_id": n,
            "annotator": 1,
            "lead_time": 2.5,
            "meaning": '[{"rating": 2}]',
            "form": n,
        }
        for n in (1, 2, 3)
    ]
    assert read_ratings(as_csv(rows)).values.to_dict("list") == {"meaning": [2, 2, 2], "form": [1, 2, 3]}


def test_label_studio_does_not_keep_the_last_of_several_regions():
    result = [{"from_name": name, "value": {"rating": n}} for n, name in enumerate(["span", "span", "whole"])]
    tasks = [{"id": 1, "annotations": [{"completed_by": 1, "result": result}]}]
    assert settled(Upload("f.json", json.dumps(tasks).encode()), 1).values.to_dict("list") == {"whole": [2]}


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_scores, "pair_id,bleu\np1,1\np2,2\nTotal,3", "row 4: 'Total' sums up"),
        (read_ratings, "item,rater1,rater2\n1,1,2\n2,3,3\nMean,2,2.5\nSD,1,0.5", "rows 4, 5: 'Mean' sums up"),
        (read_ratings, "rater,p1,p2,p3\nann,1,2,3\nAverage,1,2,3", "row 3: 'Average' sums up"),
        (
            read_ratings,
            "rater,item,form\nann,1,1\nann,2,1\nａｎｎ,3,1",
            "row 4: 'ann' and 'ａｎｎ' differ only",
        ),
        (read_ratings, "rater,item,form\nAnn,1,1\nann,2,1\nann,3,1", "row 2: 'Ann' and 'ann' differ only"),
        (read_ratings, "rater,item,form\nann,1,1\nann,2,1\nann.,3,1", "row 4: 'ann' and 'ann.' differ only"),
        (read_ratings, "rater,item,form\nann,p1,1\nbo,ｐ１,1", "'p1' and 'ｐ１' differ only"),
        (
            read_ratings,
            "id,q.responses,q.responses.users\n1,[3 4],['a' 'b']",
            "row 2: q.responses is not a list",
        ),
    ],
)
def test_rows_that_would_be_misread_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(Upload("f.csv", content.encode()))


def test_a_fence_around_the_table_is_no_row():
    scores = read_scores(Upload("f.csv", b"```csv\npair_id,bleu\np1,1\np2,2\n```")).frame
    assert scores["pair_id"].tolist() == ["p1", "p2"]


def test_initials_and_words_are_not_summaries():
    found = read_ratings(Upload("f.csv", b"rater,item,form\nSD,kind,1\na,mean,2\nA,nice,3"))
    assert found.values["form"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "file",
    [
        as_csv([{"model": model, "messages": chat("Why?", model * 2)} for model in "ab"]),
        as_csv([{"prompt": "Why?", "model": model, "generations": [model * 2]} for model in "ab"]),
        as_lines([{"prompt": "Why?", "models": ["a", "b"], "responses": ["aa", "bb"]}]),
        as_lines([{"prompt": "Why?", "completions": [{"model": m, "response": m * 2} for m in "ab"]}] * 2),
        as_lines(
            {"prompt": "Why?", "model": m, "response": m * 2, "chosen": True, "rejected": False} for m in "ab"
        ),
    ],
)
def test_each_model_keeps_its_response(file):
    frame = read_texts([file]).frame.head(2)
    assert frame[["prompt", "model", "response"]].to_numpy().tolist() == [
        ["Why?", "a", "aa"],
        ["Why?", "b", "bb"],
    ]


@pytest.mark.parametrize(
    "layout",
    ["Label Studio JSON", "Argilla", "Keyed by annotator", "Lists in a record", "A column for each rater"],
)
def test_the_limit_on_rows_counts_nested_ratings(layout, monkeypatch):
    monkeypatch.setattr(cells, "MAX_ROWS", len(STUDY) - 1)
    with pytest.raises(InputError, match="a table may have"):
        read_ratings(RATING_LAYOUTS[layout](STUDY))


@pytest.mark.parametrize("layout", ["MT-Bench", "OpenAI batch", "A column for each model"])
def test_the_limit_on_size_counts_each_copy_of_a_prompt(layout, monkeypatch):
    files = RESPONSE_LAYOUTS[layout]([("word " * 1000, f"gpt-{n}", "Yes.") for n in range(20)])
    monkeypatch.setattr(cells, "MAX_FILE_BYTES", 50_000)
    with pytest.raises(InputError, match="a table may have"):
        read_texts(files)


def test_a_message_that_is_too_deep_to_walk_is_refused():
    line = '{"messages": [{"role": "assistant", "content": ' + "[" * 600 + "]" * 600 + "}]}"
    with pytest.raises(InputError, match="nested too deeply"):
        read_texts([Upload("f.jsonl", line.encode())])

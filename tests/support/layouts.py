"""Simulated ratings and responses, written as other tools write them."""

import json
import random
from collections import defaultdict

import pandas as pd

from analysis.tables.options import TextOptions
from analysis.tables.reader import Upload

SCALES = ("meaning", "form")


def simulated_ratings(items, raters=3):
    rng = random.Random(0)
    return [
        {"annotator": f"rater_{rater}", "pair_id": f"p{item}"}
        | {scale: rng.randint(1, 5) for scale in SCALES}
        for item in range(items)
        for rater in range(raters)
    ]


def as_csv(rows):
    return Upload("file.csv", pd.DataFrame(rows, dtype=object).to_csv(index=False).encode())


def as_lines(rows, name="file.jsonl", options=None):
    return Upload(name, "\n".join(map(json.dumps, rows)).encode(), options)


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups.items()


def qualtrics(rows):
    people = [
        {"Status": "IP Address", "Progress": 100, "ResponseId": who, "age": 31}
        | {f"{row['pair_id']}_{n}": row[s] for row in own for n, s in enumerate(SCALES, 1)}
        | {"T_Page Submit": 12.5}
        for who, own in grouped(rows, "annotator")
    ]
    texts = {h: f"How alike? - {SCALES[int(h[-1]) - 1]}" if h[0] == "p" else h for h in people[0]}
    ids = {h: f"QID{n}" if h[0] in "pa" else h for n, h in enumerate(texts)} | {
        "T_Page Submit": "QID9_PAGE_SUBMIT"
    }
    others = [people[0] | {"Status": "Survey Preview"}, people[0] | {"Progress": 40}]
    return as_csv([texts, {h: json.dumps({"ImportId": name}) for h, name in ids.items()}, *others, *people])


def hit(row, answers):
    fixed = {
        "HITId": "H",
        "WorkerId": row["annotator"],
        "AssignmentStatus": "Approved",
        "WorkTimeInSeconds": 9,
    }
    return fixed | answers


def mturk_task_answers(rows):
    def form(row):
        return json.dumps(
            [{s: {str(n): n == row[s] for n in range(1, 6)} for s in SCALES} | {"comments": ""}]
        )

    hits = [hit(row, {"Input.pair_id": row["pair_id"], "Answer.taskAnswers": form(row)}) for row in rows]
    return as_csv([*hits, hits[0] | {"AssignmentStatus": "Rejected"}])


def mturk_two_items(rows):
    def item(row, n):
        return {f"Input.id{n}": row["pair_id"]} | {f"Answer.{scale}_{n}": row[scale] for scale in SCALES}

    twos = (two for _, own in grouped(rows, "annotator") for two in zip(own[::2], own[1::2], strict=True))
    return as_csv([hit(first, item(first, 1) | item(second, 2)) for first, second in twos])


def label_studio(rows):
    def annotation(row, cancelled=False):
        values = {"meaning": {"rating": row["meaning"]}, "form": {"choices": [f"{row['form']} - Some words"]}}
        result = [{"from_name": n, "value": v} for n, v in (values | {"why": {"text": ["Because"]}}).items()]
        return {"completed_by": row["annotator"], "was_cancelled": cancelled, "result": result}

    tasks = [
        {"id": number, "data": {"pair_id": pair}, "annotations": [*map(annotation, own)]}
        for number, (pair, own) in enumerate(grouped(rows, "pair_id"))
    ]
    tasks[0]["annotations"].append(annotation(rows[0], cancelled=True))
    return Upload("file.json", json.dumps(tasks).encode())


def label_studio_min(rows):
    return [
        row
        | {
            "id": row["pair_id"][1:],
            "annotation_id": n,
            "lead_time": n / 7,
            "meaning": [{"rating": row["meaning"]}],
        }
        for n, row in enumerate(rows)
    ]


def potato(row):
    return {"instance_id": row["pair_id"], "user_id": row["annotator"]}


def argilla(rows):
    def record(pair, own):
        lists = {
            ".users": [row["annotator"] for row in own] + ["x"],
            ".status": ["submitted"] * len(own) + ["discarded"],
        }
        return {"id": pair, "status": "completed", "meaning.suggestion": 3} | {
            f"{scale}.responses{ending}": values
            for scale in SCALES
            for ending, values in ({"": [row[scale] for row in own] + [1]} | lists).items()
        }

    return as_lines(record(pair, own) for pair, own in grouped(rows, "pair_id"))


def by_annotator(rows):
    people = {
        who: {r["pair_id"]: {s: r[s] for s in SCALES} for r in own} for who, own in grouped(rows, "annotator")
    }
    return Upload("file.json", json.dumps(people).encode())


RATING_LAYOUTS = {
    "Qualtrics": qualtrics,
    "MTurk, taskAnswers": mturk_task_answers,
    "MTurk, two items a HIT": mturk_two_items,
    "Label Studio JSON": label_studio,
    "Label Studio JSON-MIN": lambda rows: Upload("file.json", json.dumps(label_studio_min(rows)).encode()),
    "Label Studio CSV": lambda rows: as_csv(
        [row | {"meaning": json.dumps(row["meaning"])} for row in label_studio_min(rows)]
    ),
    "Potato CSV": lambda rows: as_csv([potato(r) | {f"{s}.{r[s]}": r[s] for s in SCALES} for r in rows]),
    "Potato JSON Lines": lambda rows: as_lines(
        potato(r) | {"labels": {s: {f"scale_{r[s]}": str(r[s])} for s in SCALES}} for r in rows
    ),
    "Argilla": argilla,
    "Keyed by annotator": by_annotator,
    "Lists in a record": lambda rows: as_lines(
        {"id": pair, "mean": 3, "annotations": [{k: r[k] for k in ("annotator", *SCALES)} for r in own]}
        for pair, own in grouped(rows, "pair_id")
    ),
    "A column for each rater": lambda rows: as_csv(
        [
            {"item": pair, "mean": 2.5} | {f"{s}_{r['annotator']}": r[s] for r in own for s in SCALES}
            for pair, own in grouped(rows, "pair_id")
        ]
    ),
}


def chat(prompt, response):
    return [{"role": "user", "content": prompt}, {"role": "assistant", "content": response}]


def with_prompts(rows, record):
    ids = {prompt: number for number, (prompt, _) in enumerate(grouped(rows, 0))}
    prompts = ({"question_id": number, "turns": [prompt]} for prompt, number in ids.items())
    return [
        as_lines(record(ids[prompt], model, response) for prompt, model, response in rows),
        as_lines(prompts, options=TextOptions(holds_prompts=True)),
    ]


def batch(number, model, response):
    body = {"model": model, "choices": [{"message": {"role": "assistant", "content": response}}]}
    return {"custom_id": number, "response": {"status_code": 200, "body": body}, "error": None}


def lm_eval(own):
    return (
        {
            "doc_id": n,
            "doc": {"question": p},
            "arguments": {"gen_args_0": {"arg_0": p}},
            "resps": [[r]],
            "filter": name,
        }
        for name in ("strict-match", "flexible-extract")
        for n, (p, _, r) in enumerate(own)
    )


# From rows of prompt, model and response to the files.
RESPONSE_LAYOUTS = {
    "Chat": lambda rows: [as_lines({"model": m, "messages": chat(p, r)} for p, m, r in rows)],
    "Arena-Hard": lambda rows: [
        as_lines({"uid": p.split("?")[0], "model": m, "messages": chat(p, {"answer": r})} for p, m, r in rows)
    ],
    "MT-Bench": lambda rows: with_prompts(
        rows, lambda n, m, r: {"question_id": n, "model_id": m, "choices": [{"turns": [r]}]}
    ),
    "OpenAI batch": lambda rows: with_prompts(rows, batch),
    "lm-evaluation-harness": lambda rows: [
        as_lines(lm_eval(own), f"{m}.jsonl") for m, own in grouped(rows, 1)
    ],
    "A column for each model": lambda rows: [
        as_csv([{"prompt": prompt} | {m: r for _, m, r in own} for prompt, own in grouped(rows, 0)])
    ],
}

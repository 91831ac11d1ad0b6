"""Give `pairjury create` files past each limit, and tangled Markdown, under caps on memory and time."""

import json
import resource
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
from process import COMMAND, run
from pyarrow import parquet

MEMORY_CAP, SECONDS_CAP = 4 * 2**30, 60
HEADER = "prompt,response\n"
SETTINGS = """
[design]
annotators = 1
raters_per_pair = 1
stratify_by = "rouge_l"
[metrics]
include = ["length", "list_use", "bleu"]
"""


def huge(path):
    with path.open("wb") as file:
        file.truncate(600_000_000)


def packed(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("sheet.xml", "w") as part:
        for _ in range(600):
            part.write(b" " * 10**6)


def far_cells(path):
    book = openpyxl.Workbook()
    book.active.append(["prompt", "response"])
    for row in range(2, 50_000):
        book.active.cell(row, 16_000, "x")
    book.save(path)


def repeated_text(path):
    responses = pyarrow.DictionaryArray.from_arrays([0] * 50_000, ["x" * 400_000])
    parquet.write_table(pyarrow.table({"prompt": ["p"] * 50_000, "response": responses}), path)


def pairs_with(text):
    return json.dumps([{"response_a": f"{text} end", "response_b": f"Other {n}"} for n in range(4)])


PAST_A_LIMIT = {
    "600 MB.csv": huge,
    "600 MB unpacked.xlsx": packed,
    "20 GB unpacked.parquet": repeated_text,
    "16,000 columns.xlsx": far_cells,
    "3 million rows.csv": HEADER + "p,r\n" * 3_000_000,
    "3 million rows.jsonl": '{"prompt": "p", "response": "r"}\n' * 3_000_000,
    "30 million objects.json": "[" + "{}," * 30_000_000 + "{}]",
    "1 million columns.csv": ",".join(f"c{n}" for n in range(10**6)) + "\n" + "1," * 999_999 + "1\n",
    "2,000 columns of 1 million short rows.csv": "prompt,response,"
    + ",".join(map(str, range(1998)))
    + "\np,r" * 10**6,
    "a long prompt for 1 million responses.json": json.dumps(
        {"prompt": "p" * 400_000, "responses": ["r"] * 10**6}
    ),
    "3 million choices.jsonl": json.dumps({"question_id": 1, "choices": [{"turns": ["r"]}] * 3_000_000}),
    "a long prompt for 1 million samples.jsonl": json.dumps(
        {"doc_id": 0, "doc": {"question": "p" * 400_000}, "resps": [["r"] * 10**6]}
    ),
    "a message of 50 MB.jsonl": json.dumps(
        {"uid": 1, "messages": [{"role": "assistant", "content": "word " * 10**7}]}
    ),
    "a response of 50 MB.csv": HEADER + "p," + "word " * 10_000_000,
    "1 million levels.json": "[" * 10**6,
}
TANGLED = {
    "400,000 brackets.json": pairs_with("[" * 400_000),
    "100,000 open links.json": pairs_with("[a](" * 100_000),
    "200,000 levels of quotes.json": pairs_with("> " * 200_000),
    "200,000 levels of lists.json": pairs_with("- " * 200_000),
    "130,000 open emphases.json": pairs_with("*a " * 130_000),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


def main():
    for name, content in (PAST_A_LIMIT | TANGLED).items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "study.toml").write_text(SETTINGS)
            content(folder / name) if callable(content) else (folder / name).write_text(content)
            command = [COMMAND, "create", "tried", name, "--config", "study.toml"]
            seconds, _ = run(command, folder, int(name in PAST_A_LIMIT), preexec_fn=capped)
            said = (folder / "log").read_text().splitlines()[-1].removeprefix(f"Error: {name}")
            print(f"{name:45}{seconds:6.1f} s  {said[:60] if name in PAST_A_LIMIT else 'accepted'}")


if __name__ == "__main__":
    main()

import json

import pytest

from analysis.config.files import parse_config
from analysis.tables.folders import gather
from analysis.tables.options import TextOptions
from analysis.tables.texts import read_texts
from annotation_site.studies.services.setup.files import source_files
from annotation_site.studies.services.setup.lifecycle import store_study

pytestmark = pytest.mark.django_db


def test_stored_files_keep_their_folders_encoding_and_prompts(tmp_path):
    for model in ("gpt", "llama"):
        (tmp_path / "runs" / model).mkdir(parents=True)
        (tmp_path / "runs" / model / "out.csv").write_text("question_id,response\n1,Dziękuję", "cp1250")
    (tmp_path / "prompts.jsonl").write_text(json.dumps({"question_id": 1, "turns": ["Thank me."]}))
    files = gather([tmp_path / "runs"], TextOptions(encoding="cp1250"), tmp_path / "prompts.jsonl")

    study = store_study("kept", None, parse_config({}), files, {}, None)

    assert read_texts(source_files(study)).frame[["prompt", "model", "response"]].to_numpy().tolist() == [
        ["Thank me.", "gpt", "Dziękuję"],
        ["Thank me.", "llama", "Dziękuję"],
    ]

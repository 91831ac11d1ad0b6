import json

from analysis.config.files import parse_config
from analysis.tables.reader import Upload
from annotation_site.studies.services.setup.build import draw_blueprint


def test_a_study_keeps_the_decoding_settings_of_its_responses(db):
    rows = [
        {"prompt": f"Task {task}", "model": model, "response": f"{model} does {task}.", "decoding": decoding}
        for task in range(4)
        for model, decoding in (("warm", "temperature 0.9"), ("unknown", ""))
    ]
    file = Upload("responses.jsonl", "\n".join(map(json.dumps, rows)).encode())
    config = parse_config({"design": {"show": "single"}, "metrics": {"include": ["rouge_l"]}})
    assert draw_blueprint([file], {}, config).config.decoding == {"warm": "temperature 0.9"}

import json

from typer.testing import CliRunner

from analysis import generate, score
from analysis.tables.texts import read_texts
from annotation_site.cli import app
from tests.support.chat_server import completion, in_turn


def test_unfinished_replies_are_kept_once_and_readers_skip_them(serve, folder):
    replies = [
        completion("One.", reasoning="Hm."),
        completion("<think>Well.</think>\nTwo."),
        completion([{"type": "text", "text": "Three."}], reasoning_content="So."),
        completion(None, refusal="No."),
        completion(None, "content_filter"),
        completion("Half a", "length"),
        completion(None, "length", reasoning="Endless"),
    ]
    server = serve(in_turn(*replies))
    (folder / "prompts.csv").write_text("id,question,category,model\nx,Count.,maths,old\n")
    command = (
        f"generate prompts.csv --model m --base-url {server.url} --samples 7 --concurrency 1 --top-p 0.9"
    )
    results = [CliRunner().invoke(app, command.split(), catch_exceptions=False) for _ in range(2)]
    assert "7 calls made and 0 reused; 49 tokens in and 21 out" in results[0].stdout
    assert len(server.requests) == 7
    rows = [json.loads(line) for line in (folder / "responses.jsonl").read_text().splitlines()]
    assert [row["reasoning"] for row in rows[:3]] == ["Hm.", "Well.", "So."]
    assert [row["finish_reason"] for row in rows[3:]] == ["refusal", "content_filter", "length", "length"]
    assert {"prompt_id": "x", "category": "maths", "prompt_model": "old", "sample": 1}.items() <= rows[
        0
    ].items()
    texts = read_texts(["responses.jsonl"])
    assert texts.responses == ["One.", "Two.", "Three."]
    assert texts.notes == ["Skipped by their finish_reason: m: 2 cut off, 2 refused of 7."]
    assert texts.decoding == {"m": "top_p 0.9, no system prompt, otherwise the server's defaults"}
    assert len(score("responses.jsonl", ["rouge_l"])) == 3


def test_a_local_model_writes_a_padded_batch():
    prompts = ["What is the capital of France?", "Please tell me, if you can: what is the capital of Italy?"]
    rows = generate(prompts, "HuggingFaceTB/SmolLM2-135M-Instruct", local=True, temperature=0, max_tokens=9)
    assert "Paris" in rows["response"][0] and "Rome" in rows["response"][1]

import itertools
import threading
import time

import pytest

from analysis import InputError, generate
from analysis.llm.client import ShortRun
from analysis.llm.endpoints import listed_endpoints, listed_names
from tests.support.chat_server import DROP, HALF, HANG, TRICKLE, Raw, completion, error, in_turn

KEY = "sk-only-for-this-test"
PROMPTS = [f"Prompt {number}" for number in range(30)]


def ask(server, prompts=("Hi",), **options):
    return generate(list(prompts), "m", base_url=server.url, **options)


@pytest.mark.parametrize(
    "fault",
    [
        *(DROP, HANG, TRICKLE, HALF, error(500, "oops"), error(503, "queue full"), error(429, "slow down")),
        Raw(429, [{"error": {"message": "a list"}}]),
        Raw(200, {"error": {"code": 502, "message": "inside a 200"}}),
        Raw(200, {"choices": [{"error": {"code": 429}, "message": {"content": "part"}}]}),
        *(completion("part", "error"), Raw(200, {"choices": []}), Raw(200, b"<html>")),
    ],
)
def test_a_passing_error_is_tried_again_and_never_becomes_a_response(serve, fault):
    server = serve(in_turn(fault, "Whole."))
    assert ask(server, timeout=0.3)["response"].tolist() == ["Whole."]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (error(401, f"Incorrect API key: {KEY}"), "refused the key"),
        (Raw(400, [{"error": {"message": "API key not valid"}}]), "refused the key"),
        (error(404, f"no such model for {KEY}"), "does not know the model"),
        (error(429, "quota", "insufficient_quota"), "no credit"),
        (Raw(200, {"error": {"code": 402, "message": "pay"}}), "no credit"),
        (error(429, "tomorrow", Retry_After=9000), "wait of 9,000 s"),
        (error(400, "temperature: range: 0..1"), "in a row .400 temperature"),
    ],
)
def test_a_run_stops_early_on_what_no_retry_mends(serve, monkeypatch, folder, fault, said):
    monkeypatch.setenv("MY_KEY", KEY)
    server = serve(lambda request: fault)
    with pytest.raises(ShortRun, match=f"30 of 30 calls.*{said}") as raised:
        ask(server, PROMPTS, api_key_env="MY_KEY", concurrency=2, out="out.jsonl")
    assert len(server.requests) <= (10 if "in a row" in said else 2)
    assert KEY not in str(raised.value) and not (folder / "out.jsonl").exists()


def test_only_the_named_key_is_sent_and_only_to_the_named_address(serve, monkeypatch, folder):
    other = serve(in_turn("Elsewhere."))
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Key: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    monkeypatch.setenv("MY_KEY", KEY)
    server = serve(
        in_turn("One.", f"Yours is {KEY}", Raw(307, {}, {"Location": f"{other.url}/chat/completions"}))
    )
    ask(server)
    assert ask(server, ["Two"], api_key_env="MY_KEY")["response"][0] == "Yours is [key]"
    with pytest.raises(ShortRun, match="redirects"):
        ask(server, ["Three"], api_key_env="MY_KEY")
    assert [sent.get("authorization") for sent in server.headers] == [None, *[f"Bearer {KEY}"] * 2]
    assert "ambient" not in str(server.headers) and not other.requests
    assert not any(KEY in file.read_text() for file in folder.rglob("*.log"))
    with pytest.raises(InputError, match="is not set") as raised:
        ask(server, api_key_env=KEY)
    assert KEY not in str(raised.value)


def test_only_set_options_are_sent_and_the_token_limit_takes_the_servers_name(serve):
    refusal = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    server = serve(lambda request: refusal if "max_tokens" in request else "Fine.")
    ask(server, ["A", "B"], max_tokens=9, concurrency=1)
    sent = [sorted(request.keys() - {"model", "messages"}) for request in server.requests]
    assert sent == [["max_tokens"], ["max_completion_tokens"], ["max_completion_tokens"]]


def test_replies_are_kept_by_sample_and_settings_and_survive_a_torn_line(serve, folder):
    numbers = itertools.count()
    server = serve(lambda request: f"Draw {next(numbers)}")
    first = ask(server, samples=2)["response"].tolist()
    [log] = folder.rglob("*.log")
    log.write_text(log.read_text() + '\n0123 {"text": "tor')
    assert ask(server, samples=3, dry_run=True).iloc[0].tolist() == ["m", 3, 2, 1]
    assert ask(server, samples=3)["response"].tolist() == [*first, "Draw 2"]
    assert ask(server, samples=3).attrs["usage"] == ["m: 0 calls made and 3 reused; 0 tokens in and 0 out."]
    assert ask(server, temperature=0.5)["response"][0] == "Draw 3"
    assert ask(server, system="Be brief.")["response"][0] == "Draw 4"


def test_prompts_that_fail_leave_a_short_run_that_resumes(serve):
    too_long = error(400, "maximum context length exceeded")
    server = serve(lambda request: too_long if request["messages"][0]["content"] in PROMPTS[:20] else "Fine.")
    with pytest.raises(ShortRun, match="20 failed: 400 maximum") as raised:
        ask(server, PROMPTS)
    assert len(raised.value.rows) == 10
    server.respond = in_turn("Later.")
    assert len(ask(server, PROMPTS)) == 30 and len(server.requests) == 50


def test_a_server_that_takes_few_calls_at_once_gets_fewer_and_retry_after_is_obeyed(serve):
    seats = threading.Semaphore(2)

    def respond(request):
        if not seats.acquire(blocking=False):
            return error(429, "too many")
        time.sleep(0.01)
        seats.release()
        return "Fine."

    assert len(ask(serve(respond), PROMPTS, concurrency=16)) == 30
    started = time.monotonic()
    ask(serve(in_turn(error(429, "wait", Retry_After=0.4), "Fine.")))
    assert time.monotonic() - started >= 0.4


def test_accounts_can_choose_only_listed_endpoints(serve, folder, monkeypatch):
    server = serve(in_turn("Fine."))
    assert listed_names() == []
    file = folder / "endpoints.toml"
    file.write_text(f'[[endpoints]]\nname = "mine"\nmodel = "m-1"\nbase_url = "{server.url}"\ntop_p = 0.5\n')
    monkeypatch.setenv("PAIRJURY_ENDPOINTS", str(file))
    assert listed_names() == ["mine"]
    assert generate(["Hi"], "mine")["model"].tolist() == ["mine"]
    assert (server.requests[0]["model"], server.requests[0]["top_p"]) == ("m-1", 0.5)
    with pytest.raises(InputError, match="No endpoint is called"):
        listed_endpoints([server.url])
    with pytest.raises(InputError, match="goes with --base-url"):
        generate(["Hi"], "mine", api_key_env="PATH")
    file.write_text(f'{file.read_text()}api_key = "{KEY}"')
    with pytest.raises(InputError, match="api_key_env") as raised:
        listed_names()
    assert KEY not in str(raised.value)

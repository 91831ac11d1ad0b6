"""Real responses in, eight annotators through the served pages, a report out."""

import json
from random import Random
from urllib.parse import urlencode, urlsplit

import pandas as pd

from tests.support.annotator import StepForm
from tests.support.server import Server, fetch


def answers(form, random):
    """High enough to pass a catch pair, which the page does not give away."""
    return {scale: random.choice("45") for scale in form.radios}


def rate_over_http(server, link, random):
    form = StepForm(server.get(link).text)
    while form.action:
        body = urlencode(form.hidden | answers(form, random))
        reply = fetch(
            server.port, form.action, {"Content-Type": "application/x-www-form-urlencoded"}, "POST", body
        )
        form = StepForm((server.get(reply.headers["Location"]) if reply.status == 302 else reply).text)


def test_a_whole_study_on_real_responses(reference_data, tmp_path, new_page):
    server, random = Server(tmp_path), Random(0)
    (tmp_path / "study.toml").write_text('[metrics]\ninclude = ["embedding", "bleu", "rouge_l", "length"]')
    files = sorted(reference_data.glob("alpaca_eval/*.json"))
    created = server.run("create", "real", *files, "--config", "study.toml", "--json")
    link = urlsplit(json.loads(created.stdout)["link"]).path

    with server:
        for _ in range(7):
            rate_over_http(server, link, random)
        page = new_page()
        page.goto(server.url + link)
        for button in ("I agree", "Start", *["See feedback", "Continue"] * 2):
            page.get_by_role("button", name=button).click()
        page.get_by_role("heading", name="Pair 1 of").wait_for()

        cold, requests = new_page(), []
        cold.on("requestfinished", requests.append)
        cold.goto(page.url, wait_until="networkidle")
        sizes = [request.sizes() for request in requests]
        assert len(requests) <= 5
        assert sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes) <= 50_000

        requests.clear()
        pairs = int(cold.inner_text("h1").split()[-1])
        for position in range(1, pairs + 1):
            cold.get_by_role("heading", name=f"Pair {position} of").wait_for()
            cold.keyboard.type("".join(random.choices("45", k=3)) + "\n")
        cold.locator("#completion-code").wait_for()
        cold.wait_for_load_state("networkidle")
        assert len(requests) == pairs
    server.run("report", "real", "--out", "report")

    ratings = pd.read_csv(tmp_path / "report/bundle/ratings.csv").query("counted")
    by_kind = dict(list(ratings.groupby("kind")))
    assert sorted(ratings["annotator"].value_counts()) == [41] * 2 + [42] * 6
    assert by_kind["main"].groupby("pair_id")["annotator"].nunique().tolist() == [3] * 90
    assert by_kind["halo"].groupby("pair_id")["annotator"].nunique().tolist() == [8] * 3
    assert (len(ratings), len(by_kind["repeat"]), len(by_kind["catch"])) == (334, 24, 16)
    assert pd.read_csv(tmp_path / "report/correlations.csv")["estimate"].notna().sum() == 4 * 3 * 3
    assert pd.read_csv(tmp_path / "report/agreement.csv")["estimate"].notna().all()

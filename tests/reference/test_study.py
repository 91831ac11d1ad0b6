"""Real responses in, eight annotators through the served pages, a report out."""

import json
from random import Random
from urllib.parse import urlsplit

import pandas as pd
import tomli_w

from tests.support.annotator import rate_over_http
from tests.support.responses import without_models
from tests.support.server import Server


def test_a_whole_study_on_real_responses(reference_data, tmp_path, new_page):
    server, random = Server(tmp_path), Random(0)
    (tmp_path / "study.toml").write_text(tomli_w.dumps(without_models({})))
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

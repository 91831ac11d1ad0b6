import io
import json
import zipfile

import pandas as pd

from tests.support.annotator import Annotator
from tests.support.api import file, responses
from tests.support.responses import without_models
from tests.support.studies import honest, rate


def volunteer(link):
    """Consents on the study's page, then answers."""
    sitting = Annotator(link).submit().form.action
    rate(sitting.strip("/").rpartition("/")[2], honest)


def test_from_upload_to_report_with_an_exclusion_and_its_replacement(transactional_db, ada):
    design = {"annotators": 3, "main_pairs": 12, "raters_per_pair": 2, "halo_pairs": 1, "repeats": 1}
    study = ada.upload("", name="pilot", files=responses(), settings=json.dumps(without_models(design)))
    assert ada.response["Location"] == study["url"]
    assert (study["state"], study["job"]["status"]) == ("draft", "queued")
    assert ada.wait(study["job"])["status"] == "done"

    unsuitable = ada.rows("pilot/pairs/", kind="main")[0]
    spare = ada.post(f"pilot/pairs/{unsuitable['pair_id']}/swap/")
    main = [pair["pair_id"] for pair in ada.rows("pilot/pairs/", kind="main")]
    assert len(main) == 12 and spare["pair_id"] in main and unsuitable["pair_id"] not in main
    assert "Preview" in Annotator(ada.post("pilot/preview/", status=201)["link"]).finish().html

    link = ada.post("pilot/open/")["link"]
    for _ in range(3):
        volunteer(link)
    assert ada.get("pilot/")["status"]["state"] == "finished"

    excluded = ada.post("pilot/annotators/a002/exclude/", {"reason": "Said that they guessed"})
    assert (excluded["standing"], excluded["counted"]) == ("excluded", False)
    assert ada.get("pilot/")["status"]["state"] == "open"
    volunteer(link)
    seats = {person["annotator"]: person["seat"] for person in ada.rows("pilot/annotators/", counted=True)}
    assert seats == {"a001": 1, "a003": 3, "a004": 2}
    study = ada.post("pilot/close/")
    assert (study["status"]["counted"], study["status"]["excluded"]) == (3, 1)
    assert study["agreement"] == {"overall": 1, "meaning": 1, "form": 1}  # All answer alike.

    ratings = pd.DataFrame(ada.rows("pilot/ratings/", kind="main", counted=True, page_size=10))
    assert ratings["pair_id"].value_counts().to_dict() == dict.fromkeys(main, 2)
    assert "a002" not in set(ratings["annotator"])
    oracle = "pair_id,oracle\n" + "".join(f"{pair},{honest(pair, 'main')}\n" for pair in main)
    assert ada.upload("pilot/scores/", 200, file=file("mine.csv", oracle)) == {
        "notes": ["oracle: 12 scores added, 0 changed, 0 kept."]
    }

    job = ada.wait(ada.post("pilot/reports/", status=202))
    assert (job["status"], job["error"]) == ("done", "")
    report = ada.get(f"pilot/reports/{job['report']}/")
    assert ada.rows("pilot/reports/") == [report]
    assert b"Said that they guessed" in ada.download(report["html_url"])
    folder = zipfile.ZipFile(io.BytesIO(ada.download(report["zip_url"])))
    correlations = pd.read_csv(folder.open("correlations.csv")).query("metric == 'oracle'")
    assert set(correlations["estimate"].round(6)) == {1} and set(correlations["n"]) == {12}

import shutil
from dataclasses import replace

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe

from analysis import analyze
from analysis.errors import InputError
from analysis.rendering.display import number, series
from analysis.rendering.folder import write_folder
from tests.support.printing import compile_tables, pdf_text
from tests.support.simulated_ratings import simulated_bundle

AWKWARD = r"[x] <b>$a_1$ & 5% \input{y} #~^| β流"
SCRIPT = "<script>alert(1)</script> ![cat](http://127.0.0.1/cat.png)"
BUNDLE = simulated_bundle(settings={"title": SCRIPT}, finished=False)
BUNDLE = replace(
    BUNDLE,
    scores=BUNDLE.scores.rename(columns={"layout": AWKWARD, "weak": "=SUM(A1)", "noise0": "bleu"}),
    pairs=BUNDLE.pairs.assign(response_b=SCRIPT, model_a=SCRIPT),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    analyze(BUNDLE, out=out)
    return out


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_same_bundle_gives_the_same_bytes(folder, tmp_path):
    analyze(BUNDLE, out=tmp_path)
    assert contents(tmp_path) == contents(folder)
    assert {"figures/forest-form.pdf", "figures/heatmap.svg", "tables/spearman.tex"} < contents(folder).keys()


def test_every_figure_table_and_csv_file_carries_the_caveats(folder):
    files = [*folder.glob("tables/*"), *folder.glob("figures/*.svg")]
    stamp = "Simulated ratings. Unfinished study."
    assert [path.name for path in files if stamp not in path.read_text()] == []
    marks = [pd.read_csv(path).iloc[:, -1] for path in folder.glob("*.csv")]
    assert len(marks) == 14
    assert {(mark.name, *mark.unique()) for mark in marks} == {("study_caveats", "simulated unfinished")}


def test_csv_files_have_their_columns_and_no_formulas(folder):
    agreement, correlations = (pd.read_csv(folder / name) for name in ("agreement.csv", "correlations.csv"))
    assert " ".join(agreement) == "scale statistic n estimate ci_low ci_high note study_caveats"
    columns = "metric scale method n estimate ci_low ci_high p p_adjusted p_classic note study_caveats"
    assert " ".join(correlations) == columns
    assert "'=SUM(A1)" in set(correlations["metric"])


def test_the_page_stands_alone_and_keeps_text_as_text(folder, new_page):
    page, requests = new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "report.html").as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.locator("script, b").count() == 0
    assert page.inner_text("h1") == SCRIPT
    assert page.locator("header .warning").first.inner_text().startswith("Simulated ratings")
    assert AWKWARD in page.inner_text(".findings")
    assert page.locator("details[open] .response strong").first.inner_text() == "Red"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 7
    assert Axe().run(page).response["violations"] == []
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_latex_tables_compile(folder, tmp_path):
    text = compile_tables([path.read_text() for path in sorted(folder.glob("tables/*.tex"))], tmp_path)
    assert "Krippendorff’s alpha, ordinal" in text


def test_printing_drops_no_table(folder, new_page, tmp_path):
    page = new_page()
    page.goto((folder / "report.html").as_uri())
    page.pdf(path=tmp_path / "report.pdf")
    printed = pdf_text(tmp_path / "report.pdf")
    captions = page.locator("caption").all_text_contents()
    assert len(captions) == len(list(folder.glob("tables/*.tex")))
    assert [caption for caption in captions if caption not in printed] == []


def test_methods_state_the_facts_and_mark_the_gaps(folder):
    text = (folder / "methods.md").read_text()
    for fact in (
        "6 simulated annotators rated 60 pairs of responses to 20 prompts",
        "leaves out one of the 20 prompts",
        "with no trimming",
        "Admitted by: an open link",
        "careless: excluded (failed every catch pair)",
        "Catch pairs failed by counted annotators: 1 of 12",
        "a median of 30 s a pair",
        r"| strong | strong\|v1 |",
        r"\<script\>",
        "Training and pay: **[TO FILL IN]**",
    ):
        assert fact in text


def test_a_smaller_report_replaces_an_earlier_one_and_says_what_it_lacks(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "figures/mine.pdf").write_text("kept")

    analyze(pd.DataFrame({"item": [1, 1, 2], "流畅": [0.5, 0.7, 0.1]}), out=tmp_path)

    assert contents(tmp_path).keys() - {".pairjury-report"} == {
        *(
            "report.html",
            "methods.md",
            "agreement.csv",
            "reliability.csv",
            "correlations.csv",
            "pair_means.csv",
        ),
        *(
            "figures/distributions.svg",
            "figures/distributions.pdf",
            "figures/mine.pdf",
            "tables/agreement.tex",
        ),
    }
    assert "study_caveats" not in (tmp_path / "agreement.csv").read_text()
    assert "No metric scores were given." in (tmp_path / "report.html").read_text()


def test_numbers_and_lists_read_as_in_print():
    assert [number(value, signed=True) for value in (2.125, -0.001, -0.5)] == ["+2.13", "0.00", "−0.50"]
    assert [series("abcde"[:count], 3) for count in (1, 3, 5)] == ["a", "a, b and c", "a, b and 3 others"]


def test_only_an_earlier_reports_own_files_are_replaced_or_removed(tmp_path):
    out = tmp_path / "out"
    write_folder(out, {"a.csv": b"1", "figures/b.svg": b"1"}, "report")
    for theirs in (out / "mine.csv", tmp_path / "outside.csv"):
        theirs.write_text("mine")
    with (out / ".pairjury-report").open("a") as record:
        record.write("../outside.csv\n")

    with pytest.raises(InputError, match=r"already has mine\.csv"):
        write_folder(out, {"a.csv": b"2", "mine.csv": b"2"}, "report")
    write_folder(out, {"a.csv": b"3"}, "report")

    left = {path.name: path.read_text() for path in tmp_path.rglob("[!.]*.*")}
    assert left == {"a.csv": "3", "mine.csv": "mine", "outside.csv": "mine"}

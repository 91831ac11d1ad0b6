from random import Random
from string import printable

from analysis import measure_homogeneity
from analysis.homogeneity.report.tables import display_tables
from analysis.rendering.display import Cell, Display
from analysis.rendering.folder import report_files
from tests.support.corpora import planted
from tests.support.printing import compile_tables

ESTIMATE = Cell("−0.25", "[−0.45, −0.003]", strong=True)
ALPHABETS = [printable, "WM@%m", "zephyr-7b_β", "流畅度🙂Жéřıą\u200d\u0301\x1b\x85ΩΑς—“”", "ab cd ef"]


def latex(display):
    return report_files({}, {}, {"table": display})["tables/table.tex"].decode()


def test_names_in_any_script_compile_and_stay_distinct(tmp_path):
    names = ["zephyr-7b-β", "流畅", "流利", "🙂", "Straße", "a--b"]
    text = compile_tables(
        [latex(Display("Of 流.", ["Model", "β"], [[name, "1"] for name in names]))], tmp_path
    )
    for shown in ("zephyr-7b-β", "[U+6D41][U+7545]", "[U+6D41][U+5229]", "[U+1F642]", "Straße", "a--b"):
        assert shown in text


def test_the_homogeneity_reports_tables_fit_the_page(tmp_path):
    corpus = planted(source=True).replace({"model": {"ash": "HuggingFaceH4/zephyr-7b-β"}})
    tables = display_tables(measure_homogeneity(corpus, ["length", "word_cosine"]))
    assert "zephyr-7b-β" in compile_tables(map(latex, tables.values()), tmp_path)


def test_a_large_table_is_cut_into_parts_that_lose_no_cell(tmp_path):
    rows = [
        [f"a_rather_long_name_of_metric_{row}", *(Cell(f"{row}.{i:02}", "[0.10, 0.20]") for i in range(12))]
        for row in range(70)
    ]
    table = Display("Simulated ratings.", ["Metric", *(f"scale{i}" for i in range(12))], [["Lexical"], *rows])
    text = compile_tables([latex(table)], tmp_path)
    assert {cell.text for row in rows for cell in row[1:]} <= set(text.split())
    assert text.count("Simulated ratings.") == text.count("Lexical") == text.count("Table ") > 1


def test_no_text_makes_a_table_overrun_the_page(tmp_path):
    random = Random(0)

    def name():
        return "".join(random.choices(random.choice(ALPHABETS), k=random.choice([1, 4, 12, 40])))

    tables = []
    for _ in range(25):
        cells = [lambda: ESTIMATE, lambda: "1,000", name, lambda: Cell(name(), strong=True)]
        kinds = [name, *random.choices(cells, k=random.randint(1, 7))]
        rows = [[name()], *([kind() for kind in kinds] for _ in range(3))]
        tables.append(latex(Display(name(), [name() for _ in kinds], rows, name())))
    assert compile_tables(tables, tmp_path).count("Table ") >= 25

"""The report folder."""

import json
from pathlib import Path
from typing import Any

from analysis.errors import grouped
from analysis.helpers import Helper
from analysis.homogeneity.inputs.responses import Responses
from analysis.homogeneity.measures.authors.shuffles import PERMUTATIONS
from analysis.homogeneity.report import figures, tables
from analysis.homogeneity.results import Homogeneity
from analysis.rendering.folder import report_files, write_folder
from analysis.rendering.html import render_template
from analysis.rendering.pictures import paint

RECORD = "homogeneity.json"


def write_report(
    out: Path, responses: Responses, results: Homogeneity, facts: dict[str, Any], helpers: list[Helper]
) -> None:
    pictures, displays = paint(figures.sketch_figures(results), helpers), tables.display_tables(results)
    files = report_files(
        {name: table for name, table in results.tables.items() if len(table)}, pictures, displays
    )
    page = render_template(
        __package__,
        "homogeneity.html",
        title="How alike the models are" if len(responses.models) > 1 else "How varied the model is",
        responses=responses,
        results=results,
        pictures=pictures,
        tables=displays,
        maps=[name for name in pictures if name.startswith("map-")],
        metric_notes=grouped(zip(results.distances["metric"], results.distances["note"], strict=True)),
        permutations=PERMUTATIONS,
        most_mapped=figures.MOST_MAPPED_MODELS,
        most_curves=figures.MOST_CURVES,
        **facts,
    )
    files["report.html"] = page.encode()
    record = {
        "seed": facts["seed"],
        "filter": responses.filtered,
        "screened_by": responses.screener,
        "strip_stock_phrases": responses.stripped,
        "signatures": results.signatures,
    }
    files[RECORD] = json.dumps(record, indent=2).encode()
    write_folder(out, files, "homogeneity")

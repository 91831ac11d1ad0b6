"""The report folder."""

import json
from pathlib import Path
from typing import Any

from analysis.homogeneity import displays, figures
from analysis.homogeneity.fingerprints import PERMUTATIONS
from analysis.homogeneity.responses import Responses
from analysis.homogeneity.results import Homogeneity
from analysis.metrics.catalog import metric_for
from analysis.report.folder import report_files, write_folder
from analysis.report.html import render_template


def write_report(out: Path, responses: Responses, results: Homogeneity, facts: dict[str, Any]) -> None:
    pictures, tables = figures.draw_figures(results), displays.display_tables(results)
    files = report_files(
        {name: table for name, table in results.tables.items() if len(table)}, pictures, tables
    )
    notes = results.distances[results.distances["note"] != ""].groupby("note", sort=False)["metric"].agg(list)
    page = render_template(
        "homogeneity.html",
        title="How alike the models are" if len(responses.models) > 1 else "How varied the model is",
        responses=responses,
        results=results,
        pictures=pictures,
        tables=tables,
        maps=[name for name in pictures if name.startswith("map-")],
        metric_notes=[f"{', '.join(metrics)}: {note}" for note, metrics in notes.items()],
        metric_for=metric_for,
        permutations=PERMUTATIONS,
        most_mapped=figures.MOST_MAPPED_MODELS,
        most_curves=figures.MOST_CURVES,
        **facts,
    )
    settings = {"seed": facts["seed"], "filter": responses.filtered, "signatures": results.signatures}
    files |= {"report.html": page.encode(), "settings.json": f"{json.dumps(settings, indent=2)}\n".encode()}
    stale = [
        *(f"{name}.csv" for name in results.tables),
        *(f"figures/{name}.{kind}" for name in figures.NAMES for kind in ("svg", "pdf")),
        *(f"tables/{name}.tex" for name in (*displays.BUILDERS, "changes-*")),
    ]
    write_folder(out, files, stale)

"""From files of responses to the results, and to the report folder."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from analysis.arguments import as_list
from analysis.config.settings import MetricSettings
from analysis.errors import InputError
from analysis.homogeneity.inputs.lineage import Lineage, read_lineage
from analysis.homogeneity.inputs.people import read_study
from analysis.homogeneity.inputs.responses import load_responses
from analysis.homogeneity.measures.authors.identification import COMBINED
from analysis.homogeneity.measures.resemblance import CONVENTIONS
from analysis.homogeneity.measures.sources import SOURCE_METRICS
from analysis.homogeneity.measures.sweep import Sweep
from analysis.homogeneity.report.findings import findings
from analysis.homogeneity.report.folder import write_report
from analysis.homogeneity.results import STAMPS, Homogeneity, collect
from analysis.llm.labels import Labeller
from analysis.metrics.catalog import NO_METRIC_CHOSEN, score_columns
from analysis.metrics.corpus import settle_language
from analysis.metrics.definitions.plugins import OwnMetric, own_metrics
from analysis.metrics.scorer import DEFAULTS, Scorer
from analysis.progress import Progress, silent
from analysis.rendering.folder import check_folder
from analysis.rendering.pictures import start_painter
from analysis.tables.caveats import Caveat
from analysis.tables.options import TextOptions
from analysis.tables.reader import Source, source_name, with_file_options

# The tables have rows or columns of these names beside the metrics'. An @ marks a further encoder.
RESERVED_NAMES = (COMBINED, "prompt_id", "model", "sample", "value")
CONSEQUENCES = {
    Caveat.SIMULATED: "They say nothing about what people notice.",
    Caveat.UNFINISHED: "Which metrics track its ratings may change.",
}


def measure_homogeneity(
    responses: Source | Sequence[Source],
    only: Sequence[str] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    models: Source | None = None,
    study: Source | None = None,
    filter: bool = False,
    strip_stock_phrases: bool = False,
    screen_with: Labeller | None = None,
    settings: MetricSettings = DEFAULTS,
    plugins: Sequence[OwnMetric] | None = None,
    custom: Mapping[str, OwnMetric] | None = None,
    prompts: Source | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **options: Any,
) -> Homogeneity:
    """How alike different models' responses are, against one model's own and against unrelated ones.

    Args:
        responses: A DataFrame, a file, or a list of them, with `prompt`, `model`, `response` and,
            for summaries, `source`. With a `category`, the results are also given for each.
        only: The metrics to use. By default those of `settings.include`, or else all.
        out: The folder for the report. Without it, or on bad input, nothing is written.
        models: A table with `model`, `series`, and `release` or `stage`, to measure change over them.
        study: A study's report folder, or its correlations, to lead with the metrics that follow people.
        filter: Leave out the responses that screening flags.
        strip_stock_phrases: Remove stock openings and closings before anything is compared.
        screen_with: A model that also screens the responses, for relevance, completeness and focus.
        settings: The models and the language. With several encoders, the conclusions are compared.
        plugins, custom: Your own metrics, as for `score`.
        prompts: A file or DataFrame of the prompts, for responses that hold only their ids.
        options: How to read the files: `columns`, such as `{"response": "Reply"}`, `model_columns`,
            `model_from`, `sheet`, `encoding` and `per_file`.
        seed: For the random pairs, the held-out samples and the shuffles.
        progress: Called with a stage's name, the units done and the units in all.

    Raises:
        InputError: With the file, row and remedy.
    """
    if out is not None:
        check_folder(out)
        if Path(out, "agreement.csv").exists():
            raise InputError(
                f"{out} holds a study's report, which this would overwrite. Name another folder."
            )
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1:,}.")
    own = own_metrics(as_list(plugins), custom)
    if unusable := [name for name in own if "@" in name or name in RESERVED_NAMES]:
        raise InputError(
            f"The report has another use for the name '{unusable[0]}'. Give your metric another."
        )
    score_columns(settings.include if only is None else as_list(only), settings.encoders, own)
    reading = TextOptions.of(**options)
    models, study = (None if each is None else with_file_options(each, reading) for each in (models, study))
    reading = reading.without_files([source_name(each) for each in (models, study) if each is not None])
    loaded = load_responses(
        as_list(responses),
        reading,
        filter,
        seed,
        settings.keep_reasoning,
        prompts,
        strip_stock_phrases,
        screen_with,
    )
    lineage = Lineage() if models is None else read_lineage(models, list(loaded.screening["model"]))
    settings = settle_language(settings, loaded.frame["response"])
    scorer = Scorer(as_list(only), settings, progress, own)
    if not scorer.columns:
        raise InputError(NO_METRIC_CHOSEN)
    linked = None if study is None else read_study(study, list(scorer.columns))

    always = [*CONVENTIONS, *(SOURCE_METRICS if (loaded.frame["source"] != "").any() else ())]
    helper = Scorer(always, settings, progress, {name: own[name] for name in always if name in own})
    sweep = Sweep(loaded, scorer, helper, lineage, seed)
    with nullcontext([]) if out is None else start_painter() as helpers:
        sweep.run(progress)
        results = collect(loaded, sweep, scorer, linked, loaded.notes + lineage.notes)
        warnings = [f"{STAMPS[caveat]} {CONSEQUENCES[caveat]}" for caveat in results.caveats]
        found = findings(loaded, results, lineage.successions)
        results = replace(results.with_findings(warnings, found), readings=loaded.readings)
        if out is not None:
            progress("Writing the report", 0, 1)
            facts = {
                "pairs": sweep.pairs,
                "random_pairs": sweep.random_pairs,
                "seed": seed,
                "metrics": scorer.columns,
                "labelled": not own.keys().isdisjoint(CONVENTIONS),
            }
            write_report(
                Path(out), loaded, results, facts | {"warnings": warnings, "findings": found}, helpers
            )
            progress("Writing the report", 1, 1)
    return results

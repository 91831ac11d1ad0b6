"""`pairjury homogeneity`: how alike models are, from a file of responses."""

from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import grouped
from annotation_site.cli.options.files import (
    Columns,
    Encodings,
    Files,
    ModelColumns,
    ModelFrom,
    OutFolder,
    Prompts,
    Sheets,
    comma_list,
    reading_options,
)
from annotation_site.cli.options.labels import LabelModel, ScreenModel, labellers
from annotation_site.cli.options.metrics import (
    BertscoreLayer,
    BertscoreModel,
    Config,
    CrossEncoder,
    Device,
    EmotionModel,
    EncoderPrefix,
    Encoders,
    KeepReasoning,
    Language,
    Only,
    Parser,
    Plugins,
    load_plugins,
    metric_settings,
)
from annotation_site.cli.options.models import BaseUrl, Endpoints, KeyVariable, Local
from annotation_site.cli.terminal import progress_bar, show_readings, tell


def homogeneity(
    files: Files,
    out: OutFolder,
    only: Only = None,
    models: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A table of model, series, and release or stage, to measure change."
        ),
    ] = None,
    study: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A study's report. The metrics that follow its ratings come first."),
    ] = None,
    filtered: Annotated[
        bool, typer.Option("--filter", help="Leave out the responses that screening flags.")
    ] = False,
    strip_stock_phrases: Annotated[
        bool, typer.Option("--strip-stock-phrases", help="Remove stock openings and closings first.")
    ] = False,
    encoder: Encoders = None,
    encoder_prefix: EncoderPrefix = None,
    emotion_model: EmotionModel = None,
    plugin: Plugins = None,
    bertscore_model: BertscoreModel = None,
    bertscore_layer: BertscoreLayer = None,
    cross_encoder: CrossEncoder = None,
    screen_model: ScreenModel = None,
    label_model: LabelModel = None,
    base_url: BaseUrl = None,
    local: Local = False,
    api_key_env: KeyVariable = None,
    endpoints: Endpoints = None,
    parser: Parser = None,
    language: Language = None,
    device: Device = None,
    keep_reasoning: KeepReasoning = False,
    config: Config = None,
    column: Columns = None,
    prompts: Prompts = None,
    model_columns: ModelColumns = None,
    model_from: ModelFrom = None,
    sheet: Sheets = None,
    encoding: Encodings = None,
    seed: Annotated[int, typer.Option(help="For the random pairs and the shuffles.")] = 0,
) -> None:
    """Measure how alike models are: against their own samples, and against unrelated answers.

    \b
    Examples:
      pairjury homogeneity responses.csv --out alike
      pairjury homogeneity runs/*.jsonl --models models.csv --study report --out alike
      pairjury homogeneity summaries.csv --column source=article --only rouge_l --filter --out alike
    """
    from analysis.homogeneity.build import measure_homogeneity

    settings = metric_settings(
        config,
        encoder=encoder,
        encoder_prefix=encoder_prefix,
        emotion_model=emotion_model,
        bertscore_model=bertscore_model,
        bertscore_layer=bertscore_layer,
        cross_encoder=cross_encoder,
        parser=parser,
        language=language,
        device=device,
        keep_reasoning=keep_reasoning,
    )
    where = {"base_url": base_url, "local": local, "api_key_env": api_key_env, "endpoints": endpoints}
    with (
        progress_bar() as progress,
        labellers([label_model, screen_model], progress, **where) as [labeller, screener],
    ):
        results = measure_homogeneity(
            files,
            comma_list(only),
            out=out,
            models=models,
            study=study,
            filter=filtered,
            strip_stock_phrases=strip_stock_phrases,
            settings=settings,
            custom=load_plugins(plugin, labeller),
            screen_with=screener,
            prompts=prompts,
            seed=seed,
            progress=progress,
            model_from=model_from,
            **reading_options(column, sheet, encoding, model_columns),
        )
    show_readings(results.readings)
    empty = results.distances[results.distances["prompts"] == 0]
    tell([*results.notes, *grouped(zip(empty["metric"], empty["note"], strict=True))])
    typer.echo("\n\n".join([*results.findings, f"Report: {out / 'report.html'}"]))

"""`pairjury score`: automatic metrics for a file of pairs or responses."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import InputError, grouped, plural
from annotation_site.cli.options.files import (
    Columns,
    Encodings,
    Files,
    ModelColumns,
    ModelFrom,
    Prompts,
    Sheets,
    comma_list,
    reading_options,
)
from annotation_site.cli.options.labels import LabelModel, labellers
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
from annotation_site.cli.terminal import progress_bar, show_readings, tell, unfiltered

DECIMALS = 6


def score(
    files: Files,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The CSV file to write. Default: standard output.")
    ] = None,
    only: Only = None,
    encoder: Encoders = None,
    encoder_prefix: EncoderPrefix = None,
    emotion_model: EmotionModel = None,
    plugin: Plugins = None,
    bertscore_model: BertscoreModel = None,
    bertscore_layer: BertscoreLayer = None,
    cross_encoder: CrossEncoder = None,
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
) -> None:
    """Compute similarity metrics for given pairs, or for all pairs of responses to each prompt.

    \b
    Examples:
      pairjury score pairs.csv --out scores.csv
      pairjury score gpt.json llama.json --only embedding,rouge_l --out scores.csv
      pairjury score pairs.csv --plugin my_metrics:overlap --only overlap,chrf --out scores.csv
      pairjury score pairs.csv --encoder all-mpnet-base-v2 --out scores.csv
    """
    from analysis.metrics.scoring import start_scoring
    from analysis.tables.formats.writer import csv_text, whole_file
    from analysis.tables.options import TextOptions

    if out and out.resolve() in [file.resolve() for file in [*files, prompts] if file]:
        raise InputError(f"--out {out} would overwrite the input. Name another file.")
    if out and out.exists() and not out.is_file():
        raise InputError(f"--out {out} is not a file. Name one, such as scores.csv.")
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
    options = TextOptions.of(model_from=model_from, **reading_options(column, sheet, encoding, model_columns))
    where = {"base_url": base_url, "local": local, "api_key_env": api_key_env, "endpoints": endpoints}
    with progress_bar() as progress, labellers([label_model], progress, **where) as [labeller]:
        run = start_scoring(
            files, comma_list(only), settings, load_plugins(plugin, labeller), options, prompts, progress
        )
        show_readings(run.readings)
        stdout = sys.stdout if sys.stdout.isatty() else unfiltered(sys.stdout)
        with whole_file(out) if out else nullcontext(stdout) as stream:
            for number, block in enumerate(run):
                stream.write(csv_text(block.round(DECIMALS), header=number == 0))
    tell(grouped(run.notes.items()))
    if out:
        about = out.with_name(f"{out.stem}.signatures.json")
        about.write_text(json.dumps({"signatures": run.signatures, "notes": run.notes}, indent=2) + "\n")
        typer.echo(f"Scored {plural(run.pair_count, 'pair')}: {out}, with its signatures in {about.name}")

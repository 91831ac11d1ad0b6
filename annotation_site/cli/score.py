"""`pairjury score`: automatic metrics for a file of pairs or responses."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analysis.errors import InputError, grouped, plural
from annotation_site.cli.labels import LabelModel, labellers
from annotation_site.cli.models import BaseUrl, Endpoints, KeyVariable, Local
from annotation_site.cli.terminal import (
    Columns,
    Encodings,
    Files,
    ModelColumns,
    ModelFrom,
    Prompts,
    Sheets,
    comma_list,
    progress_bar,
    reading_options,
    show_readings,
    tell,
    unfiltered,
)

if TYPE_CHECKING:
    from analysis.config.settings import MetricSettings
    from analysis.llm.labels import Labeller
    from analysis.metrics.catalog import OwnMetrics

Only = Annotated[
    str | None,
    typer.Option("--only", metavar="NAME,...", help="The metrics to compute. Default: the usual 27."),
]
Encoders = Annotated[
    list[str] | None,
    typer.Option("--encoder", metavar="MODEL", help="A sentence-transformers model or folder. Repeatable."),
]
EmotionModel = Annotated[
    str | None, typer.Option("--emotion-model", metavar="MODEL", help="A text classifier or its folder.")
]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="MODULE:FUNCTION", help="A metric of your own. Repeatable."),
]
BertscoreModel = Annotated[
    str | None, typer.Option("--bertscore-model", metavar="MODEL", help="Add `bertscore`, by this model.")
]
BertscoreLayer = Annotated[
    int | None,
    typer.Option("--bertscore-layer", metavar="N", min=1, help="The layer that `bertscore` reads."),
]
CrossEncoder = Annotated[
    str | None, typer.Option("--cross-encoder", metavar="MODEL", help="Add `cross_encoder`, by this model.")
]
Parser = Annotated[
    str | None, typer.Option("--parser", metavar="NAME", help="A spaCy pipeline or its folder.")
]
Language = Annotated[
    str | None,
    typer.Option(
        "--language", metavar="CODE", help="The responses' language. Default: auto, which detects it."
    ),
]
EncoderPrefix = Annotated[
    str | None,
    typer.Option("--encoder-prefix", metavar="TEXT", help="Put before each text. e5 models get their own."),
]
Device = Annotated[
    str | None,
    typer.Option("--device", metavar="NAME", help="Where models run: auto, cpu, mps, cuda or cuda:1."),
]
KeepReasoning = Annotated[
    bool, typer.Option("--keep-reasoning", help="Keep a leading `<think>` block as part of the response.")
]
Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Use the metric settings of a study.toml.")
]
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


def load_plugins(targets: list[str] | None, labeller: "Labeller | None" = None) -> "OwnMetrics":
    from analysis.metrics.definitions.plugins import own_metrics

    return own_metrics([*(targets or ()), *(labeller.metrics if labeller else ())])


def metric_settings(config: Path | None, **options: Any) -> "MetricSettings":
    """The [metrics] table of a study.toml, if one is named, under the options that were given."""
    from analysis.config.files import read_config
    from analysis.config.settings import MetricSettings

    return with_options(read_config(config).metrics if config else MetricSettings(), **options)


def with_options(
    settings: "MetricSettings",
    encoder: list[str] | None = None,
    encoder_prefix: str | None = None,
    *,
    add_encoders: bool = False,
    **options: object,
) -> "MetricSettings":
    """The settings under the options that were given. A prefix is for the encoders given with it, if any."""
    from analysis.config.files import parse_config

    values = settings.model_dump() | {name: value for name, value in options.items() if value}
    if encoder or encoder_prefix is not None:
        kept = settings.encoders if add_encoders or not encoder else []
        values["encoder"] = encoders = list(dict.fromkeys([*kept, *(encoder or [])]))
        prefixes = {name: settings.prefix_for(name) for name in encoders if name in settings.encoders}
        if encoder_prefix is not None:
            prefixes |= dict.fromkeys(encoder or kept, encoder_prefix)
        values["encoder_prefix"] = {name: text for name, text in prefixes.items() if text is not None} or None
    return parse_config({"metrics": values}, "options").metrics

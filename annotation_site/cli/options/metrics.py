"""The options that choose metrics and their models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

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

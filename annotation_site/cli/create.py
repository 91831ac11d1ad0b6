"""Making a study: `init`, `create`, `clone`, `extend`, `simulate` and `rescore`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import InputError, plural
from analysis.kinds import Kind, StudyKind
from annotation_site.cli.instance import AsJson, Data, StudyName, named_study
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
    scores_file,
)
from annotation_site.cli.options.labels import LabelModel, labellers
from annotation_site.cli.options.metrics import (
    BertscoreLayer,
    BertscoreModel,
    CrossEncoder,
    Device,
    EmotionModel,
    EncoderPrefix,
    Encoders,
    Language,
    Only,
    Parser,
    Plugins,
    load_plugins,
    with_options,
)
from annotation_site.cli.options.models import BaseUrl, Endpoints, KeyVariable, Local
from annotation_site.cli.options.reports import Metrics
from annotation_site.cli.terminal import progress_bar, show_readings, tell
from annotation_site.hosting import environment, instance

if TYPE_CHECKING:
    from analysis.config.settings import StudyConfig
    from analysis.metrics.catalog import OwnMetrics
    from analysis.tables.options import TextOptions
    from annotation_site.studies.models import Study

CONFIG_FILE = Path("study.toml")


def init(
    file: Annotated[Path, typer.Argument(help="The file to write.")] = CONFIG_FILE,
    paper: Annotated[bool, typer.Option("--paper", help="The paper's two rounds and its trim.")] = False,
    template: Annotated[
        str, typer.Option(metavar="KIND", help="similarity, preference or quality.")
    ] = "similarity",
) -> None:
    """Write a study.toml that lists every setting with its default."""
    from analysis.config.files import starter_toml

    if file.exists():
        raise InputError(f"{file} exists already. Move it, or name another file.")
    file.write_text(starter_toml(template, paper), encoding="utf-8")
    typer.echo(f"Wrote {file}. Edit it, then: pairjury create STUDY FILE... --config {file}")


def create(
    name: StudyName,
    files: Files,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings; see `init`.")] = None,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the first account.")] = None,
    plugin: Plugins = None,
    column: Columns = None,
    prompts: Prompts = None,
    model_columns: ModelColumns = None,
    model_from: ModelFrom = None,
    sheet: Sheets = None,
    encoding: Encodings = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Import responses or pairs, sample, score and seat them, and print the annotators' link.

    \b
    Examples:
      pairjury create pilot responses.csv
      pairjury create main gpt.json llama.json --config study.toml
      pairjury create given pairs.xlsx --column response_a=Left --column response_b=Right
    """
    from analysis.config.files import parse_config, read_config
    from analysis.tables.options import TextOptions

    if not config and CONFIG_FILE.exists():
        tell([f"{CONFIG_FILE} is here but is not used. To use it, add --config {CONFIG_FILE}."])
    settings = read_config(config) if config else parse_config({})
    options = TextOptions.of(model_from=model_from, **reading_options(column, sheet, encoding, model_columns))
    study = build_study(name, files, settings, options, owner, prompts, load_plugins(plugin))

    from annotation_site.studies.services.fieldwork.payments import code_notes
    from annotation_site.web.links import study_link

    tell(code_notes(study))
    if environment.is_loopback(environment.public_url().hostname):
        tell(["Only this computer can open the link. To admit others, set PAIRJURY_PUBLIC_URL."])
    if as_json:
        typer.echo(json.dumps({"study": study.name, "link": study_link(study)}))
        return
    typer.echo(
        f"Created {study.name}: {_summary(study)}\n"
        f"Run `pairjury serve`, and send annotators this link:\n{study_link(study)}"
    )


def _summary(study: "Study") -> str:
    from analysis.design.sizes import raters_in_words

    design, kind = study.config.design, study.config.kind
    mains = study.pairs.filter(kind=Kind.MAIN).values_list("prompt_id", "model_a", "model_b")
    prompts = len({prompt for prompt, _, _ in mains})
    models = len({model for _, *sides in mains for model in sides if model})
    rated, unit = plural(design.main_pairs, "main pair"), "pairs"
    if kind == StudyKind.PREFERENCE and models > 1:
        rated += f" that compare {models} models"
    elif kind == StudyKind.SINGLE:
        unit = "responses"
        rated = plural(design.main_pairs, "response")
        rated += f" of {plural(models, 'model')} to {plural(prompts, 'prompt')}"
    sizes = " or ".join(map(str, sorted(set(study.seats.values_list("size", flat=True)))))
    return f"{rated}, {raters_in_words(design)}, who get {sizes} {unit} each."


def build_study(
    name: str,
    paths: list[Path],
    config: "StudyConfig",
    options: "TextOptions | None" = None,
    owner: str | None = None,
    prompts: Path | None = None,
    own: "OwnMetrics | None" = None,
) -> "Study":
    from analysis.tables.folders import gather
    from analysis.tables.options import TextOptions
    from analysis.tables.reader import Upload

    options = options or TextOptions()
    files = [file for file in gather(paths, options, prompts) if isinstance(file, Upload)]
    started = bool(owner) or instance.exists()
    (instance.open_instance if started else instance.start_django)()
    from annotation_site.studies.creation import Draw, create_study
    from annotation_site.studies.services.accounts.access import find_user
    from annotation_site.studies.services.setup import scores

    account = find_user(owner) if owner else None
    create_database = None if started else partial(instance.open_instance, create=True)
    with progress_bar() as progress:
        study = create_study(
            name,
            account,
            config,
            files,
            options.columns,
            Draw.NOW,
            progress,
            create_database,
            show_readings,
            own or {},
        )
    # The report explains single missing values. A metric with no value at all needs saying now.
    scored = scores.score_table(study).dropna(axis=1, how="all")
    tell([*study.notes, *scores.metric_notes([m for m in study.metrics if m["name"] not in scored])])
    return study


def clone(
    name: StudyName,
    new: Annotated[str, typer.Argument(metavar="NEW", help="The copy's name.")],
    recruiting: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A study.toml with the copy's recruiting table.")
    ] = None,
    data: Data = None,
) -> None:
    """Copy a study's files, settings and pairs to a draft with no annotators."""
    study = named_study(name)
    from analysis.config.files import read_config
    from annotation_site.studies.services.setup.lifecycle import clone_note, clone_study

    clone_study(study, new, study.owner, read_config(recruiting).recruiting if recruiting else None)
    if not recruiting and (note := clone_note(study)):
        tell([f"{note} Use the console, or clone with --recruiting."])
    typer.echo(f"{new} is a draft with the pairs of {study.name}. To admit people: pairjury open {new}")


def extend(
    name: StudyName,
    main_pairs: Annotated[
        int, typer.Option(metavar="N", help="Add this many pairs.", show_default=False)
    ] = 0,
    raters_per_pair: Annotated[
        int, typer.Option(metavar="N", help="Raise each pair to this many raters in all.", show_default=False)
    ] = 0,
    annotators: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="How many seats to add. By default, enough for seats as long as the first ones.",
            show_default=False,
        ),
    ] = 0,
    plugin: Plugins = None,
    data: Data = None,
) -> None:
    """Add a wave of new seats to a running or finished study. The same link admits people to them.

    \b
    Examples:
      pairjury extend pilot --main-pairs 60
      pairjury extend pilot --raters-per-pair 4
    """
    study = named_study(name)
    from annotation_site.studies.services.setup import waves

    with progress_bar() as progress:
        wave = waves.extend(study, main_pairs, raters_per_pair, annotators, progress, load_plugins(plugin))
    typer.echo(waves.wave_summary(wave))


def simulate(name: StudyName, data: Data = None) -> None:
    """Rehearse with a simulated panel, on a copy named STUDY-simulated. The real study is untouched."""
    study = named_study(name)
    from annotation_site.studies.services import simulation
    from annotation_site.studies.services.fieldwork import status

    with progress_bar() as progress:
        copy = simulation.simulate(study, progress)
    result = status.study_status(copy)
    typer.echo(
        f"{copy.name}: {result.counted} simulated annotators counted, {result.excluded} excluded.\n"
        f"See the report: pairjury report {copy.name} --out rehearsal"
    )


def rescore(
    name: StudyName,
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
    metrics: Metrics = None,
    sheet: Sheets = None,
    encoding: Encodings = None,
    remove: Annotated[
        str | None, typer.Option(metavar="NAME", help="Remove one of your own metrics.")
    ] = None,
    data: Data = None,
) -> None:
    """Add metrics to a study: built-in ones, a further encoder's, or your own from a plug-in or a file.

    \b
    Examples:
      pairjury rescore pilot
      pairjury rescore pilot --only embedding,infomatch --encoder all-mpnet-base-v2
      pairjury rescore pilot --plugin my_metrics:overlap
      pairjury rescore pilot --metrics judge.csv
    """
    study = named_study(name)
    from annotation_site.studies.services.setup import scores

    options = {"emotion_model": emotion_model, "parser": parser, "language": language, "device": device}
    options |= {"bertscore_model": bertscore_model, "cross_encoder": cross_encoder}
    # Encoders are added after the study's own, so that `embedding` keeps its meaning.
    settings = with_options(
        study.config.metrics,
        encoder,
        encoder_prefix,
        add_encoders=True,
        bertscore_layer=bertscore_layer,
        **options,
    )
    computes = any([only, plugin, label_model, encoder, encoder_prefix, bertscore_layer, *options.values()])
    if sum(map(bool, [metrics, remove, computes])) > 1:
        raise InputError("Give --metrics, --remove and the options that compute metrics in separate calls.")
    if remove:
        scores.remove_own_metric(study, remove)
        notes = []
    elif metrics:
        notes = scores.add_own_scores(study, scores_file(metrics, sheet, encoding), show_readings)
    else:
        where = {"base_url": base_url, "local": local, "api_key_env": api_key_env, "endpoints": endpoints}
        with progress_bar() as progress, labellers([label_model], progress, **where) as [labeller]:
            notes = scores.rescore(
                study, comma_list(only), settings, progress, load_plugins(plugin, labeller)
            )
    tell(notes)
    typer.echo(f"{study.name} now has {plural(len(study.metrics), 'metric')}.")

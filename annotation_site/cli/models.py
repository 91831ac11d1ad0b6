"""`pairjury generate` and `pairjury judge`: the commands that ask language models."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import InputError, plural
from analysis.progress import Progress
from annotation_site.cli.instance import Data, named_study
from annotation_site.cli.options.files import Columns, Encodings, Sheets, reading_options
from annotation_site.cli.options.models import (
    BaseUrl,
    Concurrency,
    DryRun,
    Endpoints,
    KeyVariable,
    Local,
    LocalDevice,
    MaxTokens,
    Models,
    System,
    Temperature,
    Timeout,
    TopP,
)
from annotation_site.cli.terminal import defused, tell, unfiltered

if TYPE_CHECKING:
    import pandas as pd

    from analysis.llm.client import ModelRun
    from analysis.llm.endpoints import Endpoint
    from annotation_site.studies.models import Study

LOG_EVERY_SECONDS = 10


def generate(
    prompts: Annotated[Path, typer.Argument(metavar="FILE", help="A table with a prompt column.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path("responses.jsonl"),
    samples: Annotated[int, typer.Option(metavar="N", help="Responses from each model to each prompt.")] = 1,
    dry_run: DryRun = False,
    model: Models = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
    local: Local = False,
    endpoints: Endpoints = None,
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    temperature: Temperature = None,
    top_p: TopP = None,
    max_tokens: MaxTokens = None,
    system: System = None,
    device: LocalDevice = None,
    column: Columns = None,
    sheet: Sheets = None,
    encoding: Encodings = None,
) -> None:
    """Ask models for responses to your prompts. A run that was stopped goes on where it was.

    \b
    Examples:
      pairjury generate prompts.csv --model llama3.2 --base-url http://localhost:11434/v1 --samples 10
      pairjury generate prompts.csv --model HuggingFaceTB/SmolLM2-135M-Instruct --local
      pairjury generate prompts.csv --endpoints endpoints.toml --dry-run
    """
    from analysis.llm import generation
    from analysis.llm.client import count_calls
    from analysis.llm.destination import check_destination
    from analysis.llm.endpoints import choose_endpoints
    from analysis.tables.options import FileOptions

    chosen = choose_endpoints(
        model,
        base_url=base_url,
        local=local,
        api_key_env=api_key_env,
        endpoints=endpoints,
        concurrency=concurrency,
        timeout=timeout,
        temperature=temperature,
        top_p=top_p,
        max_tokens=max_tokens,
        system=system,
        device=device,
    )
    table = generation.read_prompt_table(prompts, FileOptions.of(**reading_options(column, sheet, encoding)))
    check_destination(out, ".jsonl", [prompts])
    if dry_run:
        _show_counts(count_calls(chosen, list(generation.generation_calls(table, samples, chosen).values())))
        return
    with _calls_bar() as progress:
        run = generation.generate_responses(table, samples, chosen, progress)
    generation.write_responses(run.rows, out)
    _finish(run, f"Wrote {plural(len(run.rows), 'model-written response')}: {out}")


def judge(
    source: Annotated[
        str,
        typer.Argument(metavar="STUDY_OR_FILE", help="A study, a table of pairs, or a folder from `export`."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The file to write. Default: judges.csv, or none for a study."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A study.toml with the instructions and questions.")
    ] = None,
    dry_run: DryRun = False,
    model: Models = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
    local: Local = False,
    endpoints: Endpoints = None,
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    temperature: Temperature = None,
    top_p: TopP = None,
    max_tokens: MaxTokens = None,
    system: System = None,
    device: LocalDevice = None,
    column: Columns = None,
    sheet: Sheets = None,
    encoding: Encodings = None,
    data: Data = None,
) -> None:
    """Have models answer a study's questions, for each pair in both orders.

    \b
    Examples:
      pairjury judge pilot --model gpt --endpoints endpoints.toml --dry-run
      pairjury judge bundle/ --model llama3.2 --base-url http://localhost:11434/v1 --temperature 0
      pairjury judge pairs.csv --config study.toml --endpoints endpoints.toml --out judges.csv
    """
    from analysis.llm import judging
    from analysis.llm.destination import check_destination
    from analysis.llm.endpoints import choose_endpoints
    from analysis.tables.options import TextOptions

    chosen = choose_endpoints(
        model,
        base_url=base_url,
        local=local,
        api_key_env=api_key_env,
        endpoints=endpoints,
        concurrency=concurrency,
        timeout=timeout,
        temperature=temperature,
        top_p=top_p,
        max_tokens=max_tokens,
        system=system,
        device=device,
    )
    if stored := _stored_study(source):
        if config or column or sheet or encoding:
            raise InputError(
                f"{source} is a study, with its own pairs and questions. "
                "Leave out --config, --column, --sheet and --encoding."
            )
        check_destination(out, ".csv", [])
        _judge_study(stored, chosen, out, dry_run)
        return
    out, options = out or Path("judges.csv"), TextOptions.of(**reading_options(column, sheet, encoding))
    pairs, study, notes = judging.read_judged(Path(source), config, options)
    tell(notes)
    check_destination(out, ".csv", judging.judged_files(source))
    if dry_run:
        _show_counts(judging.count_judge_calls(pairs, study, chosen))
        return
    with _calls_bar() as progress:
        run = judging.judge_pairs(pairs, study, chosen, progress)
    judging.write_judgements(run.rows, out)
    _finish(run, f"Wrote {plural(len(run.rows), 'row')} of model-made answers: {out}")


def _stored_study(source: str) -> "Study | None":
    """A study comes before a folder of the same name, which `./NAME` chooses."""
    if "." in source or Path(source).name != source:
        return None
    try:
        return named_study(source)
    except InputError as error:
        if Path(source).exists():
            return None
        raise InputError(f"There is no file or folder '{source}'. {error}") from None


def _judge_study(study: "Study", chosen: list["Endpoint"], out: Path | None, dry_run: bool) -> None:
    from analysis.llm.judging import count_judge_calls, write_judgements
    from annotation_site.studies.services.results.judging import judge_study, judged_pairs

    if dry_run:
        _show_counts(count_judge_calls(judged_pairs(study), study.config, chosen))
        return
    with _calls_bar() as progress:
        run = judge_study(study, chosen, progress)
    if out:
        write_judgements(run.rows, out)
    short = [usage.model for usage in run.usage if usage.missing]
    run.notes.extend(f"{name}: a run that is short is not stored." for name in short)
    stored = f"Stored {plural(len(run.rows), 'row')} of model-made answers in {study.name}"
    _finish(run, f"{stored}, and wrote them to {out}" if out else f"{stored}.")


def _show_counts(counts: "pd.DataFrame") -> None:
    for row in counts.itertuples():
        typer.echo(
            f"{row.model}: {plural(row.to_make, 'call')} to make; {row.kept:,} kept from earlier runs."
        )
    typer.echo(f"{plural(counts['to_make'].sum(), 'call')} in all. Nothing was sent.")


def _finish(run: "ModelRun", written: str) -> None:
    tell(run.notes)
    for usage in run.usage:
        typer.echo(usage.spent)
    if len(run.rows):
        typer.echo(written)
    run.complete_rows()


@contextmanager
def _calls_bar() -> Iterator[Progress]:
    """One bar, whose label changes as tokens are used. A log gets a line now and then."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn
    from rich.progress import Progress as Bars

    console, next_line = Console(file=unfiltered(sys.stderr)), 0.0
    columns = (*Bars.get_default_columns(), MofNCompleteColumn())
    with Bars(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        bar = bars.add_task("", total=None)

        def show(stage: str, done: int, total: int) -> None:
            nonlocal next_line
            bars.update(bar, description=escape(defused(stage)), completed=done, total=total)
            if not console.is_terminal and time.monotonic() >= next_line:
                typer.echo(f"{stage}: {done:,} of {total:,}", err=True)
                next_line = time.monotonic() + LOG_EVERY_SECONDS

        yield show

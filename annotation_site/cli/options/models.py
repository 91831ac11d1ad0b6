"""The options that name a language model and say where it is."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="The models")


Models = Annotated[list[str] | None, _option("--model", "NAME", "A model's name. Repeatable.")]
BaseUrl = Annotated[str | None, _option("--base-url", "URL", "An OpenAI-compatible endpoint, ending in /v1.")]
KeyVariable = Annotated[
    str | None, _option("--api-key-env", "NAME", "The variable that holds the key. Default: send no key.")
]
Local = Annotated[bool, _option("--local", None, "Run a Hugging Face model or folder here.")]
Endpoints = Annotated[
    Path | None, _option("--endpoints", "FILE", "A list of models. Default: PAIRJURY_ENDPOINTS.")
]
Concurrency = Annotated[
    int | None, _option("--concurrency", "N", "Calls at once, or a local batch's size. Default: 8.")
]
Timeout = Annotated[float | None, _option("--timeout", "SECONDS", "The wait for one reply. Default: 600.")]
Temperature = Annotated[float | None, _option("--temperature", "T", "Default: the server's.")]
TopP = Annotated[float | None, _option("--top-p", "P", "Default: the server's.")]
MaxTokens = Annotated[int | None, _option("--max-tokens", "N", "The longest reply, with its reasoning.")]
System = Annotated[str | None, _option("--system", "TEXT", "A system prompt.")]
LocalDevice = Annotated[
    str | None, _option("--device", "NAME", "For --local: auto, cpu, mps, cuda or cuda:1.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the calls, and send nothing.")]

"""The models that may be asked: where each is, which variable holds its key, and its decoding settings."""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, ValidationError, field_validator, model_validator

from analysis.config.section import Section
from analysis.errors import InputError, listing, suggest
from analysis.limits import MAX_CONCURRENT_CALLS, MAX_ID_CHARACTERS
from analysis.tables.formats.decoding import decode
from analysis.tables.reader import load

LISTED = "PAIRJURY_ENDPOINTS"
# pairjury sets these itself, or needs them unset: one seed would make all samples of a prompt the same.
OUR_FIELDS = {"model", "messages", "n", "seed", "stream", "logprobs", "top_logprobs"}


class Endpoint(Section):
    name: str = Field(min_length=1, max_length=MAX_ID_CHARACTERS, description="What files and reports say")
    model: str = Field(min_length=1, description="What the server or Hugging Face calls it, or its folder")
    base_url: str | None = None
    api_key_env: str | None = None
    local: bool = False
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:(0|[1-9][0-9]?))?)$")
    concurrency: int = Field(default=8, ge=1, le=MAX_CONCURRENT_CALLS, description="Or a local batch's size")
    timeout: float = Field(default=600, gt=0, le=86_400, description="Seconds for one reply")
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    system: str | None = None
    extra: dict[str, JsonValue] = Field(default={}, description="Further fields of the request")

    @property
    def decoding(self) -> dict[str, Any]:
        """Only what the user set, since servers refuse options that they do not know."""
        return self.model_dump(include={"temperature", "top_p", "max_tokens"}, exclude_none=True) | self.extra

    def read_key(self) -> str:
        """Empty unless a variable is named. No message repeats the variable's value."""
        if not self.api_key_env:
            return ""
        if not (key := os.environ.get(self.api_key_env, "").strip()):
            # Someone may have given the key itself in place of a name.
            named = self.api_key_env if re.fullmatch(r"[A-Z][A-Z0-9_]*", self.api_key_env) else "for its key"
            raise InputError(
                f"{self.name}: the environment variable {named} is not set. Set it, and give only its name."
            )
        if not re.fullmatch(r"[ -~]+", key):
            raise InputError(f"{self.name}: the key holds a line break or a special character. Set it again.")
        return key

    @model_validator(mode="before")
    @classmethod
    def _name_after_model(cls, values: Any) -> Any:
        if not isinstance(values, dict) or not isinstance(model := values.get("model"), str):
            return values
        folder = Path(model).expanduser()
        # Names get published, and a folder's path should not be.
        return {"name": folder.resolve().name if values.get("local") and folder.is_dir() else model} | values

    @field_validator("base_url")
    @classmethod
    def _check_address(cls, address: str) -> str:
        try:
            parts = urlsplit(address)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or re.search(r"[\s\x00-\x1f]", address):
            raise ValueError("write the address in full, such as http://localhost:11434/v1.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("an address holds no password or query. Name the key's variable instead.")
        return address.rstrip("/")

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if self.local == bool(self.base_url):
            raise ValueError("a model has a base_url or is local: give one of the two.")
        if self.local and (self.api_key_env or self.extra):
            raise ValueError("a local model takes no api_key_env or extra. Leave them out.")
        if ours := OUR_FIELDS & self.extra.keys():
            raise ValueError(f"extra cannot set {listing(sorted(ours))}. Leave that out.")
        return self


def choose_endpoints(
    models: Sequence[str] | None,
    *,
    base_url: str | None = None,
    local: bool = False,
    api_key_env: str | None = None,
    endpoints: str | PathLike[str] | None = None,
    **options: Any,
) -> list[Endpoint]:
    """The models that a command names. `options` are fields of `Endpoint`, and override a file's."""
    options = {name: value for name, value in options.items() if value is not None}
    models = list(dict.fromkeys(models or ()))
    if sum(map(bool, (base_url, local, endpoints))) > 1:
        raise InputError("Give only one of --base-url, --local and --endpoints.")
    if api_key_env and not base_url:
        raise InputError("--api-key-env goes with --base-url. An endpoints file names each key's variable.")
    if base_url or local:
        if not models:
            raise InputError("Name the model with --model.")
        place = {"base_url": base_url, "api_key_env": api_key_env} if base_url else {"local": True}
        return _distinct([_endpoint({"model": model} | place | options, model) for model in models])
    if not (file := endpoints or os.environ.get(LISTED)):
        raise InputError(
            "Say where the model is: --base-url URL for a server, --local to run it, or --endpoints FILE."
        )
    listed = _read_endpoints(file)
    if not models and not endpoints:
        raise InputError(f"Name the model with --model. {suggest('', listed)}")
    return [
        _endpoint(chosen.model_dump(exclude_none=True) | options, chosen.name)
        for chosen in _pick(listed, models or list(listed))
    ]


def listed_names() -> list[str]:
    """The names that the operator listed. They are all that an account may see or choose."""
    return list(_listed())


def listed_endpoints(names: Sequence[str]) -> list[Endpoint]:
    return _pick(_listed(), list(dict.fromkeys(names)))


def describe_decoding(settings: Mapping[str, Any], system: str | None) -> str:
    """For a methods text."""
    parts = [f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]
    return ", ".join([*parts, f'system prompt "{system}"' if system else "no system prompt"])


def _listed() -> dict[str, Endpoint]:
    return _read_endpoints(file) if (file := os.environ.get(LISTED)) else {}


def _pick(listed: Mapping[str, Endpoint], names: Sequence[str]) -> list[Endpoint]:
    for name in names:
        if name not in listed:
            remedy = suggest(name, listed) if listed else f"The operator lists them in {LISTED}."
            raise InputError(f"No endpoint is called '{name}'. {remedy}")
    return [listed[name] for name in names]


def _read_endpoints(path: str | PathLike[str]) -> dict[str, Endpoint]:
    file = load(path)
    text = decode(file.name, file.content)
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name}: this is not valid TOML: {error}.") from None
    if list(values) != ["endpoints"] or not isinstance(tables := values["endpoints"], list) or not tables:
        raise InputError(f"{file.name}: write an [[endpoints]] table for each model, and nothing else.")
    found = [_endpoint(table, f"{file.name}: endpoint {number}") for number, table in enumerate(tables, 1)]
    return {endpoint.name: endpoint for endpoint in _distinct(found)}


def _distinct(endpoints: list[Endpoint]) -> list[Endpoint]:
    names = [endpoint.name for endpoint in endpoints]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are called '{twice[0]}'. Give each its own name in an endpoints file.")
    return endpoints


def _endpoint(values: Any, place: str) -> Endpoint:
    try:
        return Endpoint.model_validate(values)
    except ValidationError as error:
        # Not pydantic's own message, which repeats the values: one may be a key.
        problem = error.errors()[-1]
        parts = [place, *problem["loc"][:1], problem["msg"].removeprefix("Value error, ")]
        raise InputError(": ".join(map(str, parts))) from None

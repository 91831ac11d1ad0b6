"""Reading and writing `study.toml`."""

import tomllib
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

import tomli_w
from pydantic import ValidationError

from analysis.config.kind_defaults import TEMPLATES
from analysis.config.section import Section
from analysis.config.settings import StudyConfig
from analysis.errors import InputError, suggest
from analysis.tables.formats.decoding import decode
from analysis.tables.reader import Upload, load

PAPER_TRIM = 0.05
PAPER_ROUNDS: list[dict[str, Any]] = [
    {"scales": ["overall"]},
    {
        "scales": ["meaning", "form"],
        "wait_hours": 24,
        "instructions": "You will see the same pairs again. This time, rate **what the responses say** "
        "and **how they say it** separately. As before, judge similarity, not quality.",
    },
]
PREAMBLE = """\
# A pairjury study. Every key is optional; the commented lines show the defaults.
# A default shrinks to fit your data. A number that you set is met exactly, or refused.

"""


def parse_config(values: Mapping[str, Any], name: str = "settings") -> StudyConfig:
    try:
        config = StudyConfig.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:5]:
            path = list(problem["loc"])
            if path[:1] in (["scales"], ["survey"]):
                del path[2:3]  # pydantic names the scale's type there.
            key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in path)
            message = problem["msg"].removeprefix("Value error, ")
            problems.append(f"{name}: {key}: {message}" if key else f"{name}: {message}")
        raise InputError("\n".join(problems)) from None
    if "\\u0000" in config.model_dump_json().replace("\\\\", ""):
        raise InputError(f"{name}: a setting holds a NUL character, which cannot be stored. Remove it.")
    return config


def read_settings(file: Upload) -> dict[str, Any]:
    """The file's keys, not yet checked."""
    text = decode(file.name, file.content)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name}: this is not valid TOML: {error}.") from None


def read_config(source: str | PathLike[str] | Upload) -> StudyConfig:
    file = load(source)
    return parse_config(read_settings(file), file.name)


def config_toml(requested: Mapping[str, Any], built: StudyConfig) -> str:
    """What the researcher set, and in comments every setting as built.

    A default stays unset, so that it can shrink to fit other data. One that has changed since the study
    was made is written out, so that the file makes the same study.
    """
    today = parse_config(requested)
    chosen, defaults = today.model_dump(exclude_unset=True, exclude_none=True), today.model_dump()
    values = built.model_dump(exclude_none=True)
    for name, value in built.model_dump(exclude={"design"}).items():
        if isinstance(value, dict):
            if older := {
                key: each for key, each in values[name].items() if value[key] != defaults[name][key]
            }:
                chosen[name] = chosen.get(name, {}) | older
        elif value != defaults[name]:
            chosen[name] = values[name]
    as_built = _commented(f"Every setting as built:\n\n{_toml(values)}")
    return f"{PREAMBLE}{_toml(chosen)}\n\n{as_built}\n"


def template_settings(template: str) -> dict[str, Any]:
    if template not in TEMPLATES:
        raise InputError(f"There is no template '{template}'. {suggest(template, TEMPLATES)}")
    return TEMPLATES[template]


def starter_toml(template: str = "similarity", paper: bool = False) -> str:
    """The file that `init` writes. With `paper`, the paper's trim and rounds are switched on."""
    chosen = template_settings(template)
    if paper and chosen:
        raise InputError("The paper's study is one of similarity. Give --paper or --template, not both.")
    config = parse_config(chosen)
    design = {"trim": PAPER_TRIM} if paper else chosen.get("design", {})
    parts = [f"{PREAMBLE}# {_toml({'title': config.title})}"]
    for name in ("design", "metrics", "quality", "recruiting", "text"):
        lines = _key_lines(getattr(config, name), design if name == "design" else {})
        parts.append("\n".join([f"[{name}]", *lines]))
    values = config.model_dump(exclude_none=True)
    parts.append(_commented(_tables("text.practice", values["text"]["practice"])))
    scales = _tables("scales", values["scales"])
    parts.append(scales if chosen else _commented(scales))
    if not chosen:
        rounds = _tables("rounds", PAPER_ROUNDS)
        parts.append(rounds if paper else _commented(f"# One round by default. The paper's two:\n{rounds}"))
    return "\n\n".join(parts) + "\n"


def _key_lines(section: Section, chosen: Mapping[str, Any]) -> Iterator[str]:
    examples = {
        "shared_pairs": 30,
        "compare": ["infomatch", "embedding"],
        "include": ["embedding", "infomatch", "bleu"],
        "encoder_prefix": "query: ",
        "usual_language": "en",
        "bertscore_model": "roberta-large",
        "bertscore_layer": 17,
        "cross_encoder": "cross-encoder/stsb-roberta-base",
    }
    for key, value in section.model_dump(exclude={"practice"}).items():
        line = _toml({key: chosen.get(key, examples.get(key, value))})
        if description := type(section).model_fields[key].description:
            line += f"  # {description}"
        yield line if key in chosen else _commented(line)


def _tables(name: str, tables: list[Any]) -> str:
    return "\n\n".join(
        f"[[{name}]]\n" + _toml(table).replace("[feedback]", f"[{name}.feedback]") for table in tables
    )


def _toml(values: Mapping[str, Any]) -> str:
    return tomli_w.dumps(values, multiline_strings=True).strip()


def _commented(text: str) -> str:
    return "\n".join(f"# {line}".rstrip() for line in text.split("\n"))

"""Reading and writing `study.toml`."""

import tomllib
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

import tomli_w
from pydantic import ValidationError

from analysis.config.section import Section
from analysis.config.settings import StudyConfig
from analysis.errors import InputError
from analysis.tables.formats.decoding import decode
from analysis.tables.reader import Upload, load

PAPER_TRIM = 0.05
PAPER_ROUNDS = [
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
            key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
            message = problem["msg"].removeprefix("Value error, ")
            problems.append(f"{name}: {key}: {message}" if key else f"{name}: {message}")
        raise InputError("\n".join(problems)) from None
    if "\\u0000" in config.model_dump_json().replace("\\\\", ""):
        raise InputError(f"{name}: a setting holds a NUL character, which cannot be stored. Remove it.")
    return config


def read_config(source: str | PathLike[str] | Upload) -> StudyConfig:
    file = load(source)
    text = decode(file.name, file.content)
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name}: this is not valid TOML: {error}.") from None
    return parse_config(values, file.name)


def config_toml(config: StudyConfig) -> str:
    """Every setting, so that the file rebuilds the same study under any later defaults."""
    return tomli_w.dumps(config.model_dump(exclude_none=True), multiline_strings=True)


def starter_toml(paper: bool = False) -> str:
    """The file that `init` writes. With `paper`, the paper's trim and rounds are switched on."""
    config = StudyConfig()
    parts = [f"{PREAMBLE}# {_toml({'title': config.title})}"]
    for name in ("design", "metrics", "quality", "recruiting", "text"):
        chosen = {"trim": PAPER_TRIM} if paper and name == "design" else {}
        parts.append("\n".join([f"[{name}]", *_key_lines(getattr(config, name), chosen)]))
    parts.append(_commented(_tables("text.practice", config.text.model_dump()["practice"])))
    parts.append(_commented(_tables("scales", config.model_dump()["scales"])))
    rounds = _tables("rounds", PAPER_ROUNDS)
    parts.append(rounds if paper else _commented(f"# One round by default. The paper's two:\n{rounds}"))
    return "\n\n".join(parts) + "\n"


def _key_lines(section: Section, chosen: Mapping[str, Any]) -> Iterator[str]:
    examples = {
        "include": ["embedding", "infomatch", "bleu"],
        "encoder_prefix": "query: ",
        "usual_language": "en",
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
    return "\n".join(f"# {line}".rstrip() for line in text.splitlines())

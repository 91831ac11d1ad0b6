"""From the files and folders that a user names to the files to read, and the models that they stand for."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from os.path import commonpath
from pathlib import Path

import pandas as pd

from analysis.errors import InputError, Remedy, UnclearFile, listing
from analysis.tables.formats import SUFFIXES
from analysis.tables.options import ModelFrom, TextOptions
from analysis.tables.reader import Source, Upload, load, options_for, source_name

# What runs leave beside their responses. `results_DATE.json` is lm-evaluation-harness's summary.
NOT_RESPONSES = re.compile(r"[.~].*|.*\.txt|.*config\.json|(?:args|metadata|results_\d{4}-.*)\.json")


def gather(
    sources: Sequence[Source], options: TextOptions, prompts: Source | None = None
) -> list[Upload | pd.DataFrame]:
    """Each file in memory, carrying all of its options but the `columns` that are for every file.

    So the files alone can be stored, and read again to the same result.
    """
    found: list[Source] = []
    for source in sources:
        found += _files_in(Path(source_name(source))) if _is_folder(source) else [source]
    if isinstance(prompts, str | PathLike):
        found = [each for each in found if _path(each) != _path(prompts)]
    paths = [path for each in found if (path := _path(each))]
    same_names = len({path.stem for path in paths}) < len(set(paths))
    by_folder = same_names or options.model_from == ModelFrom.FOLDER or any(map(_is_folder, sources))
    folders = _folder_names(paths) if by_folder else {}
    options.check_file_names([source_name(each) for each in [*found, prompts] if each is not None])

    def loaded(source: Source, **own: object) -> Upload | pd.DataFrame:
        if isinstance(source, pd.DataFrame):
            return source
        shared = options.model_copy(update={"columns": {}, **own})
        return replace(load(source), options=options_for(source, shared))

    files = [loaded(each, folder=folders.get(_path(each) or Path(), "")) for each in found]
    return files if prompts is None else [*files, loaded(prompts, holds_prompts=True)]


def model_names(files: Sequence[tuple[str, TextOptions, set[str]]]) -> list[ModelFrom]:
    """For files without a column of models, each with its options and prompts: what names its model."""

    def repeats_a_prompt(names: list[str]) -> bool:
        seen = Counter((name, prompt) for name, file in zip(names, files, strict=True) for prompt in file[2])
        return any(count > 1 for count in seen.values())

    stems, folders = [Path(name).stem for name, _, _ in files], [options.folder for _, options, _ in files]
    if len(set(folders)) < 2 or all(options.model_from for _, options, _ in files):
        usual = ModelFrom.FILE
    elif len(set(stems)) == 1 or not repeats_a_prompt(folders):
        usual = ModelFrom.FOLDER
    elif not repeats_a_prompt(stems):
        usual = ModelFrom.FILE
    else:
        raise UnclearFile(
            f"The models could be the folders ({listing(dict.fromkeys(folders))}) "
            f"or the files ({listing(dict.fromkeys(stems))}).",
            [Remedy("model-from", choice) for choice in (ModelFrom.FOLDER, ModelFrom.FILE)],
        )
    return [(options.model_from or usual) if options.folder else ModelFrom.FILE for _, options, _ in files]


def _is_folder(source: Source) -> bool:
    return isinstance(source, str | PathLike) and Path(source).is_dir()


def _path(source: Source) -> Path | None:
    return Path(source).absolute() if isinstance(source, str | PathLike) else None


def _files_in(folder: Path) -> list[Source]:
    files: list[Source] = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(map(NOT_RESPONSES.fullmatch, path.relative_to(folder).parts))
    ]
    if not files:
        raise InputError(f"{folder}: this folder holds no table. Name the files of responses.")
    return files


def _folder_names(paths: list[Path]) -> dict[Path, str]:
    """What tells the files' folders apart: `gpt` for `runs/gpt/test/` beside `runs/llama/test/`."""
    parents = [path.parent.resolve() for path in paths]
    root = Path(commonpath(parents)) if parents else Path()
    parts = [parent.relative_to(root).parts for parent in parents]
    while parts and all(len(each) > 1 and each[-1] == parts[0][-1] for each in parts):
        parts = [each[:-1] for each in parts]
    return {path: "/".join(each) or root.name for path, each in zip(paths, parts, strict=True)}

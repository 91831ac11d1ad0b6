"""A pairs file with a `kind` column is used as the sample, and the settings are adjusted to match."""

import pandas as pd
from pydantic import ValidationError

from analysis.config.settings import DesignSettings
from analysis.design.sizes import pair_counts
from analysis.errors import InputError, listing, plural
from analysis.kinds import Kind
from analysis.tables.texts import Texts


def is_given(texts: Texts) -> bool:
    return texts.kind == "pairs" and bool(texts.frame["kind"].ne("").any())


def settings_for_given(pairs: pd.DataFrame, settings: DesignSettings, notes: list[str]) -> DesignSettings:
    """The settings with the file's numbers of pairs. Raises InputError if the two disagree."""
    _check_catches(pairs)
    numbers = pair_counts(pairs)
    if not numbers["catch_pairs"]:
        del numbers["catch_pairs"]
    for name, given in numbers.items():
        wanted, marked = getattr(settings, name), plural(given, f"{name.removesuffix('_pairs')} pair")
        if given != wanted and name in settings.model_fields_set:
            raise InputError(
                f"design.{name} is {wanted:,}, but the file's kind column marks {marked}. "
                "Leave the setting out to use the file as it is, or remove the column to sample from it."
            )
        try:
            DesignSettings.model_validate({name: given})
        except ValidationError as error:
            raise InputError(
                f"The file's kind column marks {marked}. {name}: {error.errors()[0]['msg']}."
            ) from error
        if given != wanted:
            notes.append(f"{name} is {given:,} rather than {wanted:,}, as the file's kind column has it.")
    return settings.model_copy(update=numbers)


def _check_catches(pairs: pd.DataFrame) -> None:
    catches = pairs[pairs["kind"] == Kind.CATCH]
    # Honest annotators would fail such a check and be excluded.
    unlike = catches[catches["response_a"].str.strip() != catches["response_b"].str.strip()]
    if len(unlike):
        raise InputError(
            f"Pair {listing(unlike['pair_id'])}: a catch pair needs the same text on both sides. "
            "Correct it, or leave it out to have catch pairs made for you."
        )

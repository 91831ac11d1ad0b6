"""Which language each response is in.

It is detected for a response with enough text. A shorter one gets the corpus's most common language.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from analysis.metrics.text.response import words
from analysis.metrics.text.views import Views

DETECTOR = f"py3langid-{version('py3langid')}"
READ_CHARACTERS = 2000
TELLING_WORDS = 5
RULED_OUT = 0.01
SURE = 0.9
# The share of a corpus that must clearly be in another language before English stops being the usual one.
USUAL_SHARE = 0.1
# A language that is not the usual one has this share of 100 random responses under once in a billion times.
DECISIVE_SHARE = 0.8


@dataclass(frozen=True)
class Guess:
    """What the detector makes of one response."""

    chances: dict[str, float]  # Of the languages that are not ruled out, the likeliest first
    telling: bool  # Whether there is enough text to go by

    def language(self, usual: str) -> str:
        return next(iter(self.chances), usual) if self.telling and usual not in self.chances else usual

    @property
    def surely_english(self) -> bool:
        return self.telling and self.chances.get("en", 0) >= SURE


def guess_language(views: Views) -> Guess:
    prose = " ".join(views.prose)[:READ_CHARACTERS]
    found = words([prose])
    if not found:
        return Guess({}, telling=False)
    chances = {code: round(chance, 3) for code, chance in _detector().rank(prose) if chance >= RULED_OUT}
    mostly_foreign_letters = sum(not word.replace("’", "").isascii() for word in found) > len(found) / 2
    return Guess(chances, telling=len(set(found)) >= TELLING_WORDS or mostly_foreign_letters)


def usual_language(guesses: Sequence[Guess]) -> str:
    """The likeliest language over all the responses, or English when too few are long enough."""
    totals: Counter[str] = Counter()
    for guess in guesses:
        totals.update(guess.chances)
    leader = max(sorted(totals), key=totals.__getitem__, default="en")
    evidence = sum(guess.chances.get(leader, 0) for guess in guesses if guess.telling)
    return leader if evidence >= USUAL_SHARE * len(guesses) else "en"


def leaves_no_doubt(guesses: Sequence[Guess]) -> bool:
    """Whether more responses of the same corpus would give the same `usual_language`."""
    usual = usual_language(guesses)
    return sum(guess.chances.get(usual, 0) for guess in guesses if guess.telling) >= DECISIVE_SHARE * len(
        guesses
    )


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # The three-letter codes are mostly dialects and creoles, easily confused with standard languages.
    detector.set_languages([code for code in detector.labels if len(code) == 2])
    return detector

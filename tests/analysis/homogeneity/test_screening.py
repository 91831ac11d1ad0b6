import pandas as pd
import pytest

from analysis import InputError, measure_homogeneity
from analysis.homogeneity.inputs.screening import problem
from tests.support.corpora import planted

PROSE = (
    "Tides rise because the moon pulls on the sea. The sun pulls too, though with less effect. "
    "When both line up, the range is at its widest and harbours may flood."
)
CHINESE = "潮汐是由月球的引力造成的。太阳也有影响，但是比较小。两者排成一线的时候，潮差最大。"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" \n", "empty"),
        (f"{PROSE} Sailors have long known that spring ti", "cut_off"),
        (f"{PROSE}\n\nSailors have long known that spring tides", "cut_off"),
        ("Paris is the capital, and it is known for the", "cut_off"),
        (f"{PROSE}\n\n* **Spring ti", "cut_off"),
        ("Try this:\n\n```python\nfor tide in", "cut_off"),
        (f"{CHINESE}水手们很早就知道", "cut_off"),
        ("I am sorry. " * 10, "looping"),
        (PROSE + " and then it rose" * 15, "looping"),
        ("Grr" + "r" * 300, "looping"),
        (PROSE, ""),
        (CHINESE, ""),
        ("Boxing", ""),
        (f"{PROSE} 🌊", ""),
        (f"{PROSE}\n\nKind regards,\nThe harbour office", ""),
        (f"{PROSE}\n\nKind regards,", ""),
        (f"{PROSE} Read more about it at https://example.org/tides", ""),
        (f"{PROSE}\n\nThe number that I have picked is 37", ""),
        (f"{PROSE}\n\n1. A table of tides (for the month)\n2. A chart that shows the depth of water", ""),
        ("Try this:\n\n```python\nprint(1)\n```", ""),
        ("\n".join(f"the {word} comes in and leaves again at night" for word in "abcde"), ""),
    ],
)
def test_problems(text, expected):
    assert problem(text) == expected


def test_the_filter_drops_broken_responses_and_keeps_duplicates():
    sound = planted(4)
    sound = pd.concat([sound, sound[:1]])
    broken = pd.DataFrame(
        {"prompt_id": "q00", "model": "ash", "response": ["", "no " * 40, "It is one of the"]}
    )
    corpus = pd.concat([sound, broken])
    kept, filtered = (measure_homogeneity(corpus, "length", filter=choice) for choice in (False, True))
    pd.testing.assert_frame_equal(filtered.distances, measure_homogeneity(sound, "length").distances)
    assert kept.distances["intra"][0] > filtered.distances["intra"][0]
    ash = filtered.screening.iloc[0]
    assert list(ash[["responses", "empty", "cut_off", "looping", "duplicate"]]) == [16, 1, 1, 1, 1]
    assert ash["cut_off_rate"] == 1 / 16
    assert list(kept.flagged["sample"]) == [5, 6, 7]
    with pytest.raises(InputError, match="After --filter"):
        measure_homogeneity(broken, "length", filter=True)

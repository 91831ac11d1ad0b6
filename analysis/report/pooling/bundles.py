"""Joining the exports of studies that asked the same questions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.config.settings import StudyConfig
from analysis.errors import InputError, listing, plural
from analysis.kinds import SIDE_SUFFIXES, Kind
from analysis.report.pooling.compatibility import common_settings, refuse_shared_sittings, unlike_metrics
from analysis.tables.bundle import Bundle, read_bundle


def read_parts(sources: Sequence[Any]) -> dict[str, Bundle]:
    """Each export by a name of its own: its study's, with a number where two are alike."""
    bundles = []
    for source in sources:
        if isinstance(source, str | PathLike) and Path(source).is_dir():
            source = read_bundle(Path(source))
        if not isinstance(source, Bundle):
            raise InputError(
                "Only folders from `export` can be pooled, since a ratings file lacks the texts and wording."
            )
        bundles.append(source)
    names = [bundle.manifest.get("study", "study") for bundle in bundles]
    return {
        name if names.count(name) == 1 else f"{name}~{number}": bundle
        for number, (name, bundle) in enumerate(zip(names, bundles, strict=True), 1)
    }


def pool(parts: Mapping[str, Bundle]) -> Bundle:
    """One bundle, in which the same content is one pair and every annotator is a different person."""
    config = common_settings(parts)
    refuse_shared_sittings(parts)
    names, bundles = _Names(), []
    for name, bundle in parts.items():
        ids, reversed_ids = names.of_pairs(name, bundle.pairs)
        bundle = _with_sides_exchanged(bundle, reversed_ids, config)
        bundles.append(_renamed(name, bundle, ids, names.of_prompts(name, bundle.pairs)))
    joined = {
        table: pd.concat([getattr(bundle, table) for bundle in bundles], ignore_index=True)
        for table in ("ratings", "trials", "annotators", "pairs", "scores", "decisions")
    }
    pairs, unlike = joined["pairs"], unlike_metrics(parts)
    # A pair that some study rated as a main pair, and kept, is a main pair of the whole.
    first = pairs.assign(out=pairs["left_out"] != "", control=pairs["kind"] != Kind.MAIN).sort_values(
        ["out", "control"], kind="stable"
    )
    joined["pairs"] = pairs.loc[first.drop_duplicates("pair_id").index].sort_index()
    joined["scores"] = (
        joined["scores"].drop(columns=unlike).groupby("pair_id", as_index=False, sort=False).first()
    )
    shared = len(pairs) - len(joined["pairs"])
    return Bundle(**joined, manifest=_manifest(parts, shared, unlike))


class _Names:
    """One id for each pair and each prompt of the whole. Studies may use one id for different content."""

    def __init__(self) -> None:
        self.pairs: dict[tuple[object, ...], str] = {}
        self.prompts: dict[object, str] = {}

    def of_pairs(self, part: str, pairs: pd.DataFrame) -> tuple[dict[str, str], set[str]]:
        """The new id of each old one, and the old ids whose sides are the other way round."""
        earlier, taken = dict(self.pairs), set(self.pairs.values())
        ids, reversed_ids = {}, set()
        for pair in pairs.itertuples():
            prompt, a, b = _prompt(pair), (pair.model_a, pair.response_a), (pair.model_b, pair.response_b)
            # Each is matched once, since one study may hold two samples with the same text.
            if known := earlier.pop((prompt, a, b), None):
                ids[pair.pair_id] = known
            elif known := earlier.pop((prompt, b, a), None):
                ids[pair.pair_id] = known
                reversed_ids.add(pair.pair_id)
            else:
                ids[pair.pair_id] = f"{part}/{pair.pair_id}" if pair.pair_id in taken else pair.pair_id
                self.pairs.setdefault((prompt, a, b), ids[pair.pair_id])
                self.pairs[part, pair.pair_id] = ids[pair.pair_id]  # Marks the id as taken in any case.
        return ids, reversed_ids

    def of_prompts(self, part: str, pairs: pd.DataFrame) -> dict[str, str]:
        named = pairs[pairs["prompt_id"] != ""].itertuples()
        return {"": ""} | {
            pair.prompt_id: self.prompts.setdefault(_prompt(pair), f"{part}/{pair.prompt_id}")
            for pair in named
        }


def _prompt(pair: Any) -> str:
    """The prompt's text where there is one, since ids such as q001 are counted anew in each study."""
    return " ".join(f"{pair.prompt} {pair.source}".split()) or pair.prompt_id


def _with_sides_exchanged(bundle: Bundle, ids: set[str], config: StudyConfig) -> Bundle:
    def exchanged(table: pd.DataFrame) -> pd.DataFrame:
        a, b = SIDE_SUFFIXES
        stems = [
            name.removesuffix(a) for name in table if name.endswith(a) and name.removesuffix(a) + b in table
        ]
        turned = table["pair_id"].isin(ids)
        return table.assign(
            **{
                stem + one: table[stem + one].mask(turned, table[stem + other])
                for stem in stems
                for one, other in ((a, b), (b, a))
            }
        )

    ratings = exchanged(bundle.ratings)
    for index, row in ratings[ratings["pair_id"].isin(ids)].to_dict("index").items():
        for scale in config.scales:
            if (value := scale.stored(row)) is not None:
                for column, cell in scale.export(scale.mirrored(value)).items():
                    ratings.loc[index, column] = cell
    trials = bundle.trials.assign(swapped=bundle.trials["swapped"] ^ bundle.trials["pair_id"].isin(ids))
    return replace(
        bundle, ratings=ratings, trials=trials, pairs=exchanged(bundle.pairs), scores=exchanged(bundle.scores)
    )


def _renamed(part: str, bundle: Bundle, pairs: dict[str, str], prompts: dict[str, str]) -> Bundle:
    new_names = {
        "pair_id": pairs | {"": ""},
        "prompt_id": prompts,
        "annotator": lambda name: name and f"{part}/{name}",
    }
    tables = {
        name: table.assign(
            **{column: table[column].map(new) for column, new in new_names.items() if column in table}
        )
        for name, table in vars(bundle).items()
        if isinstance(table, pd.DataFrame)
    }
    return replace(bundle, **tables)


def _manifest(parts: Mapping[str, Bundle], shared: int, unlike: list[str]) -> dict[str, Any]:
    manifests = [bundle.manifest for bundle in parts.values()]
    notes = [
        f"This pools {listing(parts, most=20)}, with {plural(shared, 'pair')} in common. Annotators of "
        "different studies are taken to be different people. The design's settings are the first study's. "
        "No test allows for deciding on a further study after seeing results."
    ]
    if unlike:
        notes.append(
            f"{listing(unlike)} left out, having been computed in different ways. Rescore the studies alike."
        )
    if any(len(bundle.judges) for bundle in parts.values()):
        notes.append("Model judges are left out, since they may have been run in different ways.")
    return manifests[0] | {
        "study": " + ".join(parts),
        "simulated": any(manifest.get("simulated") for manifest in manifests),
        "finished": all(manifest.get("finished", True) for manifest in manifests),
        **{
            key: sum(manifest.get(key, 0) for manifest in manifests)
            for key in ("seats", "seats_counted", "screened_out")
        },
        "survey": [
            question | {"name": f"{name}/{question['name']}"}
            for name, bundle in parts.items()
            for question in bundle.manifest.get("survey", [])
        ],
        "admission": "; ".join(dict.fromkeys(manifest.get("admission", "") for manifest in manifests)),
        "metrics": {
            name: entry
            for each in reversed(manifests)
            for name, entry in each.get("metrics", {}).items()
            if name not in unlike
        },
        "waves": max((manifest.get("waves", []) for manifest in manifests), key=len),
        "notes": [
            f"{name}: {note}" for name, bundle in parts.items() for note in bundle.manifest.get("notes", [])
        ],
        "pooling_notes": notes,
        "parts": list(parts),
    }

"""Every number of the analysis, as tidy tables. `docs/homogeneity.md` lists their columns."""

from dataclasses import dataclass, field

import pandas as pd

from analysis.homogeneity.inputs.people import LinkedStudy, led_by_people
from analysis.homogeneity.inputs.responses import Responses
from analysis.homogeneity.measures.categories import category_table
from analysis.homogeneity.measures.changes import change_counts
from analysis.homogeneity.measures.distances import distance_table
from analysis.homogeneity.measures.encoders import encoder_table
from analysis.homogeneity.measures.resemblance import dimension_maps, model_means, model_pair_table
from analysis.homogeneity.measures.separation import with_separation
from analysis.homogeneity.measures.sources import source_tables
from analysis.homogeneity.measures.sweep import Sweep
from analysis.metrics.scorer import Scorer
from analysis.rendering.results import TidyResults
from analysis.tables.caveats import Caveat, with_caveats

STAMPS = {
    Caveat.SIMULATED: "The linked study's ratings are simulated.",
    Caveat.UNFINISHED: "The linked study is unfinished.",
}


@dataclass(frozen=True, kw_only=True)
class Homogeneity(TidyResults):
    """A table that does not apply is empty."""

    distances: pd.DataFrame
    categories: pd.DataFrame
    model_pairs: pd.DataFrame
    maps: pd.DataFrame
    conventions: pd.DataFrame
    fingerprints: pd.DataFrame
    model_fingerprints: pd.DataFrame
    identification: pd.DataFrame
    model_identification: pd.DataFrame
    changes: pd.DataFrame
    change_counts: pd.DataFrame
    course: pd.DataFrame
    source_scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    source_means: pd.DataFrame = field(default_factory=pd.DataFrame)
    source_curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    source_agreement: pd.DataFrame = field(default_factory=pd.DataFrame)
    people: pd.DataFrame = field(default_factory=pd.DataFrame)
    encoders: pd.DataFrame
    screening: pd.DataFrame
    flagged: pd.DataFrame
    signatures: dict[str, str]
    caveats: list[Caveat] = field(default_factory=list)  # those of the linked study

    @property
    def stamp(self) -> str:
        """The warning to print on any table or figure that uses the linked study."""
        return " ".join(STAMPS[caveat] for caveat in self.caveats)


def collect(
    responses: Responses, sweep: Sweep, scorer: Scorer, study: LinkedStudy | None, notes: list[str]
) -> Homogeneity:
    frame, models = responses.frame, responses.models
    gaps = scorer.notes(sweep.missing)
    distances = distance_table(scorer.columns, sweep.intra, sweep.inter, pd.concat(sweep.random), gaps)
    distances = with_separation(distances, sweep.spread_within, sweep.spread_across)
    categories = frame.groupby("prompt_code")["category"].first().to_numpy()
    tables = {
        "distances": distances,
        "categories": category_table(
            scorer.columns, sweep.intra, sweep.inter, sweep.category_random, categories
        ),
        "course": sweep.course.table(distances["random"]),
        "model_pairs": model_pair_table(sweep.model_pairs, models, distances),
        "conventions": model_means(pd.concat(sweep.features), frame, models),
        "changes": sweep.changes.table(),
        "screening": responses.screening,
        "flagged": responses.flagged,
    }
    tables["maps"] = dimension_maps(tables["model_pairs"], distances)
    tables["fingerprints"], tables["model_fingerprints"] = sweep.fingerprints.tables()
    tables["identification"], tables["model_identification"] = sweep.identification.tables()
    tables["change_counts"] = change_counts(tables["changes"])
    tables["encoders"] = encoder_table(tables)
    if study:
        tables["people"] = study.people
        tables["distances"] = with_caveats(led_by_people(distances, study.people), study.caveats)
    if sweep.to_source:
        tables |= source_tables(pd.concat(sweep.to_source), frame, models)
    return Homogeneity(
        **tables, signatures=scorer.signatures, caveats=study.caveats if study else [], notes=notes
    )

import numpy as np
import pytest
from matplotlib.figure import Figure

from analysis import analyze
from analysis.report import figures
from analysis.report.loading import load_inputs
from analysis.tables.options import RatingOptions
from tests.support.simulated_ratings import simulate


def test_the_forest_plot_leads_with_a_distance_and_gives_each_metric_its_own_ceiling():
    ratings, scores = simulate()
    means = ratings.groupby("pair_id")["meaning"].mean().to_numpy()
    scores = scores[["pair_id", "weak"]].assign(
        distance=0.3 * scores["noise0"] - means, yes_no=scores["strong"] > scores["strong"].median()
    )
    results = analyze(ratings, scores, scales="meaning")

    figure = Figure(layout="constrained")
    figures.sketch_figures(load_inputs(ratings, scores, options=RatingOptions(scales=["meaning"])), results)[
        "forest-meaning"
    ].draw(figure)

    [axes] = figure.axes
    upwards = [tick.get_text() for tick in axes.get_yticklabels()]
    assert upwards[-1] == "distance"
    [marks] = axes.findobj(lambda artist: artist.get_gid() == "ceilings")
    drawn = {name: segment[0, 0] for name, segment in zip(upwards, marks.get_segments(), strict=True)}
    ceiling = results.reliability["ceiling"].item()
    # An even split of untied ranks correlates with them at the root of 3/4.
    expected = {"distance": -ceiling, "weak": ceiling, "yes_no": ceiling * np.sqrt(3 / 4)}
    assert drawn == pytest.approx(expected, abs=0.001)
    assert axes.get_xlim()[0] < -ceiling

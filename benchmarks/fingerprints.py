"""How often do the fingerprint and identification tests find an author where there is none?

Each run simulates one number for each response, whatever its model, and the distance is the difference.
The table gives the percentage of runs with p < 0.05, which should be 5 or less.
"""

from argparse import ArgumentParser

import numpy as np
import pandas as pd

from tests.support.corpora import without_authors

RUNS = 2000
AT_ONCE = 100
# The number of prompts, and each model's samples for a prompt.
DESIGNS = [(1, (6, 6, 6)), (10, (2,) * 8), (20, (2,) * 8), (20, (3,) * 5), (20, (2, 3, 10))]
# The share of responses with a yes-or-no feature; None is a normal variable.
FEATURES = {"normal": None, "in 10%": 0.1}


def p_values(prompts, samples, share, generator):
    fingerprints, identification = without_authors(prompts, samples, share, generator, AT_ONCE)
    # The last row of identification combines the metrics, which here are separate runs.
    return pd.DataFrame(
        {"fingerprint": fingerprints.tables()[0]["p"], "identification": identification.tables()[0]["p"][:-1]}
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=RUNS)
    batches, generator, rows = parser.parse_args().runs // AT_ONCE, np.random.default_rng(0), {}
    for prompts, samples in DESIGNS:
        for feature, share in FEATURES.items():
            found = pd.concat(p_values(prompts, samples, share, generator) for _ in range(batches))
            rows[prompts, str(samples), feature] = 100 * (found < 0.05).mean()
    print(pd.DataFrame(rows).T.rename_axis(["prompts", "samples", "feature"]).round(1).to_string())


if __name__ == "__main__":
    main()

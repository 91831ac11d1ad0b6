"""The default cross-encoder against people's scores on the STS Benchmark's test set.

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/cross_encoder.py
"""

import os
from pathlib import Path

import pandas as pd

from analysis import score

if __name__ == "__main__":
    file = Path(os.environ["PAIRJURY_REFERENCE_DATA"], "stsb/stsb-en-test.csv")
    pairs = pd.read_csv(file, names=["response_a", "response_b", "human"])
    scores = score(pairs, ["cross_encoder"])
    print(scores.attrs["signatures"]["cross_encoder"])
    print(f"Spearman {scores['cross_encoder'].corr(pairs['human'], method='spearman'):.4f}")

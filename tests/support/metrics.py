import pandas as pd

from analysis import score
from analysis.config.settings import MetricSettings
from analysis.metrics.catalog import METRICS

# A sentiment classifier: it runs the same code as an emotion model, and is far smaller.
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENCODER = MetricSettings().encoder
WITHOUT_MODELS = [name for name, metric in METRICS.items() if not metric.needs]


def pair_table(*pairs):
    return pd.DataFrame(pairs, columns=["response_a", "response_b"])


def scored(pairs, only, **settings):
    return score(pair_table(*pairs), only, settings=MetricSettings(**settings))

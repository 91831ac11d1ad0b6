"""One estimate for each model, with errors that allow for clusters such as prompts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from analysis.stats.resampling import ROUNDING, Array, t_test


@dataclass(frozen=True)
class Estimates:
    """The parts of a sandwich estimator: row g of `residuals @ bread` is cluster g's share of the error."""

    values: Array
    residuals: sparse.csr_array  # clusters x models
    bread: Array  # models x models
    freedom: Array  # of each model's variance; 0 where it has none

    @cached_property
    def covariance(self) -> Array:
        return self.bread @ (self.residuals.T @ self.residuals).toarray() @ self.bread

    def interval(self) -> tuple[Array, Array]:
        """Student's 95% interval. NaN where the clusters are too few or all alike."""
        reach, _ = t_test(self.values, _error(np.diag(self.covariance)), self.freedom)
        return self.values - reach, self.values + reach

    def difference_errors(self) -> Array:
        """The standard error of each model's value less each other's; NaN where it is zero."""
        variances = np.diag(self.covariance)
        return _error(variances[:, None] + variances - 2 * self.covariance)


def cluster_means(
    models: Array, clusters: Array, values: Array, shape: tuple[int, int], weights: Array | None = None
) -> Estimates:
    """Each model's mean of `values`, without the missing ones. `shape` counts the clusters and the models."""
    given = ~np.isnan(values)
    models, clusters, values = models[given], clusters[given], values[given]
    weights = np.ones(len(values)) if weights is None else weights[given]
    sizes = np.bincount(models, weights, shape[1])
    per_value = np.divide(1, sizes, out=np.zeros(shape[1]), where=sizes > 0)
    means = np.bincount(models, weights * values, shape[1]) * per_value
    residuals = sparse.csr_array((weights * (values - means[models]), (clusters, models)), shape)
    counts = sparse.csr_array((weights, (clusters, models)), shape)
    # A cluster pulls the mean towards itself, so its residual is too small by this factor (CR2).
    leverage = counts.data * per_value[counts.indices]
    residuals.data /= np.sqrt(np.maximum(1 - leverage, ROUNDING))
    # Rounded, or the order of addition would break ties between equal means.
    means = np.where(sizes > 0, [float(f"{mean:.12g}") for mean in means], np.nan)
    return Estimates(means, residuals, np.diag(per_value), effective_clusters(counts) - 1)


def effective_clusters(weights: sparse.csr_array) -> Array:
    """Kish's effective number of clusters for each column: fewer than there are, if their sizes differ."""
    return np.maximum(weights.sum(axis=0) ** 2 / np.maximum(weights.power(2).sum(axis=0), ROUNDING), 1)


def _error(variance: Array) -> Array:
    return np.sqrt(np.where(variance > ROUNDING**2, variance, np.nan))

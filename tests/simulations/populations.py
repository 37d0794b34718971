"""Synthetic populations with calibrated scores, from which samples of independent rows or of clusters are drawn."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, softmax

from reportgen.rows import Predictions, Problem, RowNames, Rows


@dataclass(frozen=True)
class Population:
    rows: int
    shares: tuple[float, ...]  # one for a binary task's positive class; otherwise one for each class or label
    separation: float = 1.5  # between the classes' means, in standard deviations. 1.5 is a ROC AUC of 0.86.
    multilabel: bool = False
    grades: bool = False  # scores take five values
    weights: str | None = None  # "uneven", or "down-sampled" for negatives that each stand for 20
    cluster_size: int = 0  # the mean; sizes vary, and half of the noise and most of the truth is the cluster's
    abstains: bool = False

    @property
    def task(self):
        if self.multilabel:
            return "multilabel"
        return "binary" if len(self.shares) == 1 else "multiclass"

    @property
    def problem(self):
        classes = tuple(map(str, range(max(len(self.shares), 2))))
        return Problem(
            self.task, classes, scores="class", probabilities=True, weighted=bool(self.weights), abstains=self.abstains
        )

    def _clusters(self, random):
        if not self.cluster_size:
            return np.arange(self.rows)
        count = self.rows // self.cluster_size
        return np.repeat(np.arange(count), random.integers(1, 2 * self.cluster_size, count))

    def _noise(self, random, clusters, columns):
        own = random.standard_normal((columns, len(clusters)))
        if not self.cluster_size:
            return own
        return (own + random.standard_normal((columns, clusters[-1] + 1))[:, clusters]) / 2**0.5

    def _truth(self, random, clusters):
        columns = len(self.shares) if self.multilabel else 1
        draws = random.random((columns, len(clusters)))
        if self.cluster_size:
            of_cluster = random.random((columns, clusters[-1] + 1))[:, clusters]
            draws = np.where(random.random(len(clusters)) < 0.7, of_cluster, draws)
        if self.multilabel:
            # Some rows have all their labels, or none, for one reason.
            return np.where(random.random(len(clusters)) < 0.3, draws[0], draws) < np.array(self.shares)[:, None]
        if self.task == "binary":
            return (draws[0] < self.shares[0]).astype(np.uint8)
        return np.searchsorted(np.cumsum(self.shares)[:-1], draws[0]).astype(np.uint8)

    def _predictions(self, truth, noise, separation):
        shares = np.array(self.shares)[:, None]
        if self.task == "multiclass":
            signal = noise + separation * (truth == np.arange(len(shares))[:, None])
            scores = softmax(separation * signal + np.log(shares), axis=0)
            predicted = scores.argmax(axis=0)
            return np.where(noise[0] > 1.3, len(shares), predicted) if self.abstains else predicted, scores
        signal = noise + separation * truth - separation / 2
        if self.grades:
            signal = np.clip(np.round(signal), -2, 2)
        if self.weights == "down-sampled":
            shares = shares / (shares + 20 * (1 - shares))
        predicted = signal >= 0.4
        scores = expit(separation * signal + logit(shares))
        return predicted if self.multilabel else predicted[0].astype(np.uint8), scores

    def sample(self, seed, separations=None):
        """Models of these separations on the same rows, whose noise is partly shared. By default, one."""
        random = np.random.default_rng(seed)
        clusters = self._clusters(random)
        truth, size = self._truth(random, clusters), len(clusters)
        weights = None
        if self.weights:
            weights = random.lognormal(0, 0.7, size) if self.weights == "uneven" else np.where(truth, 1.0, 20.0)
        shared, models = self._noise(random, clusters, len(self.shares)), []
        names = RowNames(("row",), np.zeros(size, dtype=int), np.arange(size))
        for separation in separations or [self.separation]:
            noise = 0.8 * shared + 0.6 * self._noise(random, clusters, len(self.shares))
            rows = Rows(truth, *self._predictions(truth, noise, separation), weights)
            models.append(Predictions(self.problem, rows, names, clusters if self.cluster_size else None))
        return models

    def whole(self, separations=None):
        """So large a sample that its figures stand for the population's."""
        rows = int(np.clip(400 * self.rows, 400_000, 2_000_000))
        return [replace(model, clusters=None) for model in replace(self, rows=rows).sample(10**9, separations)]

    def columns(self, seed, separations=None):
        """The same as tables for `reportgen.build`. Binary and multiclass populations only."""
        tables = []
        for model in self.sample(seed, separations):
            rows = model.rows
            scores = rows.scores[0] if self.task == "binary" else rows.scores.T
            table = {"y_true": rows.truth, "y_pred": rows.predicted, "y_score": scores}
            table |= {} if rows.weights is None else {"w": rows.weights}
            tables.append(table if model.clusters is None else table | {"visitor": model.clusters})
        return tables

    @property
    def options(self):
        return {"weight": "w" if self.weights else None, "cluster": "visitor" if self.cluster_size else None}


FOUR = (0.5, 0.25, 0.15, 0.1)
# Every class or label has 30 rows or more, on average.
ORDINARY = {
    "30 positives in 1,000": Population(1000, (0.03,)),
    "40 positives in 80": Population(80, (0.5,)),
    "100 in 2,000, weak": Population(2000, (0.05,), 0.7),
    "500 in 1,000": Population(1000, (0.5,)),
    "200 in 10,000, strong": Population(10_000, (0.02,), 2.8),
    "100 in 200, near perfect": Population(200, (0.5,), 4),
    "Five grades": Population(1000, (0.1,), grades=True),
    "Uneven weights": Population(1000, (0.1,), weights="uneven"),
    "Negatives weigh 20": Population(1000, (0.2,), 2.2, weights="down-sampled"),
    "50 clusters of 20": Population(1000, (0.3,), cluster_size=20),
    "500 clusters of 5": Population(2500, (0.1,), cluster_size=5),
    "4 classes": Population(300, FOUR),
    "4 classes, strong": Population(600, FOUR, 3),
    "10 classes": Population(400, (0.1,) * 10, 2),
    "4 classes, uneven weights": Population(600, FOUR, weights="uneven"),
    "4 classes, 200 clusters": Population(1000, FOUR, cluster_size=5),
    "4 classes, abstentions": Population(400, FOUR, abstains=True),
    "4 labels": Population(400, (0.5, 0.3, 0.2, 0.08), multilabel=True),
}
SCARCE = {
    "10 positives in 500": Population(500, (0.02,)),
    "15 clusters of 30": Population(450, (0.4,), cluster_size=30),
    "3 of 5 classes have 5 rows": Population(500, (0.8, 0.17, 0.01, 0.01, 0.01), 3),
    "15 classes of 5 rows": Population(75, (1 / 15,) * 15),
}

"""A quick model that says which inputs look promising: forward selection of curves and their products.

It is least squares on terms that grow by one factor at a time, as in MARS (Friedman 1991). A term must gain
more than the best of as many useless rivals would by chance (Foster and George 1994).
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.stats import chi2, rankdata

from deap_fs._utils.arrays import Array
from deap_fs.problems.networks.samples import Samples

#: The curves of an input are the input itself, and the polynomials of its ranks up to this degree.
_DEGREE = 5
_MOST_ROWS = 3000
_MOST_TERMS = 80
#: Every product of two is tried among this many inputs, and every product of three among fewer.
_MOST_PAIRED = 200
_MOST_TRIPLED = 50
#: Of the products, this many are measured exactly in each step.
_SHORTLIST = 40
#: For each kind of term, the chance that a useless one is taken in a step.
_FALSE_ALARM = 0.1
_FEWEST_RIVALS = 10
#: One more input is promising if it misses its threshold by at most this, and yet explains this fraction.
_NEAR_MISS = 3.0
_WORTH_KEEPING = 0.02
#: The robust statistic is itself uncertain, so it counts only if it is lower by more than this factor.
_LEEWAY = 1.2
#: This fraction of the targets' variance always counts as noise, since a small network fits no more closely.
_LEAST_NOISE = 0.003
_EXACT = 1e-9


@dataclass(frozen=True)
class Screen:
    """What the quick model found."""

    #: How many terms it has, besides the constant.
    terms: int
    #: Which inputs it needs, or nearly does.
    promising: Array
    #: For each input, what the model loses without it, or else gains with it.
    relevance: Array
    #: The rows that it saw, and its outputs for each when that row is left out.
    samples: Samples
    outputs: Array


@dataclass(frozen=True)
class _Term:
    values: Array
    inputs: frozenset[int]

    def __mul__(self, other: "_Term") -> "_Term":
        return _Term(self.values * other.values, self.inputs | other.inputs)


def screen(samples: Samples, observations: float) -> Screen:
    """The quick model of standardised samples, which count as this many independent `observations`."""
    if len(samples) > _MOST_ROWS:
        observations *= _MOST_ROWS / len(samples)
        samples = samples[np.random.default_rng(0).permutation(np.flatnonzero(samples.weights))[:_MOST_ROWS]]
    model = _Stepwise(samples, observations)
    while len(model.terms) <= min(_MOST_TERMS, observations / 2) and model.grow():
        pass
    losses = model.prune()
    promising = model.used | model.near_miss()
    relevance = model.relevance()
    relevance[list(losses)] = relevance.max() + np.array(list(losses.values()))
    # Rounding leaves no trace of how BLAS sums.
    return Screen(len(model.terms) - 1, promising, relevance.round(3), samples, model.left_out_outputs())


class _Stepwise:
    def __init__(self, samples: Samples, observations: float) -> None:
        self._samples = samples
        self._observations = observations
        self._roots = np.sqrt(samples.shares)[:, None]
        self._targets = self._roots * samples.targets
        self._floor = _LEAST_NOISE * samples.variance + _EXACT
        inputs = samples.inputs
        ranks = (2 * rankdata(inputs, axis=0) - 1) / len(inputs) - 1
        curves = legvander(ranks, _DEGREE)
        curves[:, :, 0] = inputs
        self.curves = curves.reshape(len(inputs), -1)
        self.curves -= samples.shares @ self.curves
        self._owners = np.arange(inputs.shape[1]).repeat(_DEGREE + 1)
        self._is_line = np.arange(len(self._owners)) % (_DEGREE + 1) == 0
        self._fit([_Term(np.ones(len(inputs)), frozenset())])
        self._paired = np.argsort(-self.relevance(), kind="stable")[:_MOST_PAIRED]

    def _fit(self, terms: list[_Term]) -> None:
        self.terms = terms
        self._basis = np.linalg.qr(self._roots * np.column_stack([term.values for term in terms]))[0]
        self._residuals = self._targets - self._basis @ (self._basis.T @ self._targets)
        self._error = np.square(self._residuals).sum() + self._floor
        # Outputs whose errors go together count as fewer (Satterthwaite 1946).
        products = self._residuals.T @ self._residuals
        self._outputs = max(products.trace() ** 2 / (np.square(products).sum() + _EXACT**2), 1.0)
        self.used = np.zeros(self._samples.inputs.shape[1], dtype=bool)
        self.used[[each for term in terms for each in term.inputs]] = True

    def _statistic(self, explained: Array) -> Array:
        """Twice the log of the likelihood ratio, for terms that explain this much of the error."""
        freedom = max(self._observations - len(self.terms) - 1, 1) * self._outputs
        return np.asarray(-freedom * np.log((1 - explained / self._error).clip(_EXACT)))

    def _threshold(self, rivals: float) -> float:
        return float(chi2.isf(_FALSE_ALARM / max(rivals, _FEWEST_RIVALS), self._outputs))

    def gains(self, candidates: Array) -> Array:
        """The statistic of each column, if it were the next term.

        It is at most the one that allows for unequal errors (HC3 of MacKinnon and White 1985). Otherwise
        terms would be taken only to fit a few outlying rows.
        """
        weighted = self._roots * candidates
        novel = weighted - self._basis @ (self._basis.T @ weighted)
        lengths = np.square(novel).sum(axis=0)
        lengths[lengths <= 1e-8 * np.square(weighted).sum(axis=0) + 1e-12] = np.inf
        novel /= np.sqrt(lengths)
        slopes = self._residuals.T @ novel
        explained = np.square(slopes).sum(axis=0)

        squares = np.square(novel)
        errors = sum(
            np.square(each[:, None] - novel * slope)
            for each, slope in zip(self._residuals.T, slopes, strict=True)
        )
        variances = (squares * errors / np.square((1 - squares).clip(0.01))).sum(axis=0)
        robust = self._outputs * explained / (variances + _EXACT**2)
        return np.asarray(np.minimum(self._statistic(explained), _LEEWAY * robust))

    def relevance(self) -> Array:
        """For each input, the statistic of its best curve."""
        return np.asarray(self.gains(self.curves).reshape(-1, _DEGREE + 1).max(axis=1))

    def near_miss(self) -> Array:
        """A mask of at most one input, which would help much, but which so few rows cannot confirm."""
        gains = self.gains(self.curves)
        inputs = len(self.used)
        margins = gains - np.where(self._is_line, self._threshold(inputs), self._threshold(_DEGREE * inputs))
        margins[self.used[self._owners] | (gains < _WORTH_KEEPING * self._observations)] = -np.inf
        best = margins.round(6).argmax()
        return np.asarray((np.arange(inputs) == self._owners[best]) & (margins[best] > -_NEAR_MISS))

    def _best_products(self, left: list[_Term], right: list[_Term]) -> list[_Term]:
        """The products that look best, before the model's own terms are taken out of them."""
        if not (left and right):
            return []
        first, second = (np.column_stack([term.values for term in side]) for side in (left, right))
        first = self._roots * first
        explained = sum(np.square((first * each[:, None]).T @ second) for each in self._residuals.T)
        explained = explained / (np.square(first).T @ np.square(second) + 1e-12)
        places = np.argsort(-explained, axis=None, kind="stable")[:_SHORTLIST]
        return [left[place // len(right)] * right[place % len(right)] for place in places]

    def _curves(self, which: Array) -> list[_Term]:
        columns = np.arange(len(self._owners))[which]
        return [_Term(self.curves[:, each], frozenset([int(self._owners[each])])) for each in columns]

    def grow(self) -> bool:
        """Add the term that passes its threshold by most. Returns whether there was one."""
        is_used = self.used[self._owners]
        known = self._curves(is_used)
        new_lines = self._curves(~is_used & self._is_line)
        new_curves = self._curves(~is_used & ~self._is_line)
        lines = self._curves(self._paired * (_DEGREE + 1))
        parents = self.terms[1:]
        # Each kind of term, with its number of rivals. Those within the known inputs only need to fit well.
        kinds = [
            (known, 1),
            (self._best_products(parents + known, known), len(known)),
            (new_lines, len(new_lines)),
            (new_curves, len(new_curves)),
            (self._best_products(parents, new_lines), 4 * len(parents) * len(new_lines)),
            (self._best_products(lines, lines), 2 * len(lines) ** 2),
        ]
        return self._add_best(kinds) or self._add_triple(lines[:_MOST_TRIPLED])

    def _add_triple(self, lines: list[_Term]) -> bool:
        pairs = [one * other for one, other in combinations(lines, 2)]
        return self._add_best([(self._best_products(pairs, lines), 2 * len(lines) ** 3)])

    def _add_best(self, kinds: list[tuple[list[_Term], int]]) -> bool:
        best = None
        margin = 0.0
        for terms, rivals in kinds:
            if terms:
                gains = self.gains(np.column_stack([term.values for term in terms]))
                gains = (gains - self._threshold(rivals)).round(6)
                if gains.max() > margin:
                    margin = gains.max()
                    best = terms[gains.argmax()]
        if best is not None:
            self._fit([*self.terms, best])
        return best is not None

    def _without(self, column: int) -> list[_Term]:
        return [term for term in self.terms if column not in term.inputs]

    def _loss_without(self, column: int) -> float:
        design = self._roots * np.column_stack([term.values for term in self._without(column)])
        basis = np.linalg.qr(design)[0]
        error = np.square(self._targets - basis @ (basis.T @ self._targets)).sum() + self._floor
        return -float(self._statistic(self._error - error))

    def prune(self) -> dict[int, float]:
        """Drop the inputs that later ones made needless. Returns what is lost without each of the others."""
        while True:
            losses = {column: self._loss_without(column) for column in np.flatnonzero(self.used).tolist()}
            weakest = min(losses, key=losses.__getitem__, default=None)
            if weakest is None or losses[weakest] > self._threshold(len(self.used)):
                return losses
            self._fit(self._without(weakest))

    def left_out_outputs(self) -> Array:
        leverages = np.square(self._basis).sum(axis=1, keepdims=True)
        errors = self._residuals / np.where(self._roots > 0, self._roots, 1.0)
        return np.asarray(self._samples.targets - errors / (1 - leverages).clip(0.1))

"""Features that are the target itself, under other labels or in other units."""

import numpy as np
from scipy.special import gammaln

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.inputs import Inputs, standardised
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.structure.partitions import FALSE_ALARM, FEWEST_GROUPS, group_count, is_nested, numbered

#: Rounding that leaves a lower correlation has made another variable.
_LEAST_CORRELATION = 0.93
#: Fewer classes that follow a quantity are a threshold on it, which is an honest rule.
_FEWEST_ROUNDED_CLASSES = 5
#: The precision of single floats, through which a copy may have passed.
_PRECISION = 1e-6


def copies_of_target(inputs: Inputs, outcome: Outcome) -> list[str]:
    """A copy may have missing cells. It must agree in more rows than chance explains in so many columns."""
    columns = len(inputs.names)
    found = {
        column
        for column in _constant_by_target(inputs, outcome)
        if _is_relabelled(inputs, column, outcome, columns)
    }
    is_rounded = not outcome.is_classes or group_count(outcome.groups) >= _FEWEST_ROUNDED_CLASSES
    if is_rounded and outcome.y.dtype.kind in "if":
        y = outcome.y.to_numpy(float)
        for column in _correlated(inputs, y):
            if _is_rescaled(inputs.cells[:, column], y, outcome.is_classes, columns):
                found.add(column)
    return [inputs.names[column] for column in sorted(found)]


def _constant_by_target(inputs: Inputs, outcome: Outcome) -> list[int]:
    """The columns in which rows with the same target never differ."""
    columns = np.flatnonzero(inputs.levels <= group_count(outcome.groups))
    if group_count(outcome.groups) > len(outcome.groups) / 2:
        return []
    order = np.argsort(outcome.groups)
    starts = np.flatnonzero(np.diff(outcome.groups[order], prepend=-1))
    cells = inputs.cells[np.ix_(order, columns)]
    differs = np.fmax.reduceat(cells, starts) > np.fmin.reduceat(cells, starts)
    return [int(column) for column in columns[~differs.any(axis=0)]]


def _is_relabelled(inputs: Inputs, column: int, outcome: Outcome, tests: int) -> bool:
    groups = inputs.groups_of(column)
    targets = outcome.groups
    if inputs.levels[column] > 1:
        is_known = ~np.isnan(inputs.cells[:, column])
        groups = numbered(groups[is_known])
        targets = targets[is_known]
    elif not is_nested(targets, groups):  # a tick is a copy only if its empty cells are the other class
        return False
    if not is_nested(groups, targets):
        return False
    if not outcome.is_classes and group_count(groups) >= FEWEST_GROUPS:
        # Any exact function pairs off with a quantity, and so do the names of subjects that have one each.
        return False
    relabellings = gammaln(np.bincount(np.bincount(groups))[1:] + 1).sum()
    return _is_beyond_chance(groups, relabellings, tests)


def _is_beyond_chance(groups: Array, log_matches: float, tests: int) -> bool:
    """Whether few enough of the arrangements of the `groups` match, when exp(`log_matches`) of them do."""
    log_arrangements = gammaln(len(groups) + 1) - gammaln(np.bincount(groups) + 1).sum()
    return bool(log_matches - log_arrangements < np.log(FALSE_ALARM / tests))


def _correlated(inputs: Inputs, y: Array) -> list[int]:
    """The numeric columns that follow the target closely in the rows where they have a value."""
    target = standardised(y[:, None])[:, 0]
    is_known = ~np.isnan(inputs.cells)
    counts = np.maximum(is_known.sum(axis=0), 1)
    means = np.einsum("i,ij->j", target, is_known) / counts
    variances = np.einsum("i,ij->j", target**2, is_known) / counts - means**2
    covariances = target @ standardised(inputs.cells) / counts
    is_close = covariances**2 > _LEAST_CORRELATION**2 * np.maximum(variances, 1e-12)
    return [int(column) for column in np.flatnonzero(is_close & ~inputs.is_text)]


def _is_rescaled(x: Array, y: Array, is_classes: bool, tests: int) -> bool:
    """Whether a straight line gives `y` from `x`, to within the rounding of both."""
    y = y[~np.isnan(x)]
    x = x[~np.isnan(x)]
    if not (_never_falls(x, y) or _never_falls(-x, y)):
        return False
    coarser = min(numbered(x), numbered(y), key=group_count)
    if not _is_beyond_chance(coarser, np.log(2), tests):
        return False
    x_steps = _rounding_steps(x) / np.abs(x).max()
    y_steps = _rounding_steps(y) / np.abs(y).max()
    x = x / np.abs(x).max()
    y = y / np.abs(y).max()
    slope = np.sign(np.cov(x, y)[0, 1]) * y.std() / x.std()
    errors = y - y.mean() - slope * (x - x.mean())
    if _is_curved(x, errors, y_steps):
        return False
    # Rounding to a step leaves errors that are uniform within it.
    expected = np.mean(y_steps**2 + (slope * x_steps) ** 2) / 12
    ratio = np.mean(errors**2) / expected
    # A column that sits tightly around the numbers of classes is a good predictor of them.
    is_predictor = is_classes and group_count(numbered(x)) > group_count(numbered(y)) and ratio < 0.6
    return bool(ratio < 1.3 + 3 / np.sqrt(len(x)) and not is_predictor)


def _is_curved(x: Array, errors: Array, y_steps: Array) -> bool:
    """Whether the errors of the straight line lie on a smooth curve, as those of rounding do not."""
    if len(np.unique(x)) < FEWEST_GROUPS or np.mean(errors**2) < np.mean(y_steps**2) / 4:
        return False
    powers = np.vander(standardised(x[:, None])[:, 0], 4)
    rest = errors - powers @ np.linalg.lstsq(powers, errors)[0]
    return bool(np.mean(rest**2) < 0.1 * np.mean(errors**2))


def _never_falls(x: Array, y: Array) -> bool:
    ranked = y[np.lexsort((y, x))]
    return bool((ranked[1:] >= ranked[:-1]).all())


def _rounding_steps(values: Array) -> Array:
    """The step to which each value was rounded: on one grid, or to a number of significant digits."""
    steps = np.full(len(values), max(_PRECISION * np.abs(values).max(), np.finfo(float).tiny))
    gaps = np.diff(np.unique(values / steps[0])) * steps[0]
    decade = 10.0 ** np.floor(np.log10(max(gaps.min(), steps[0])))
    for step in (max(gaps.min(), steps[0]), *(decade / 10.0 ** np.arange(6))):
        if step > steps[0] and _are_whole(gaps / step):
            steps[:] = step
            break
    magnitudes = 10.0 ** np.floor(np.log10(np.maximum(np.abs(values), steps)))
    for digits in range(2, 7):
        if _are_whole(values / magnitudes * 10 ** (digits - 1)):
            return np.asarray(np.maximum(steps, magnitudes / 10 ** (digits - 1)))
    return steps


def _are_whole(values: Array) -> bool:
    return bool(np.abs(values - values.round()).max() < 1e-4)

"""The gene of a parameter: the values that the user allows, as a space of one number."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from scipy import stats

from deap_fs._utils.arrays import Array
from deap_fs._utils.plain import plain
from deap_fs.spaces import Choice, Integers, Reals, Space

#: For each name of a parameter, a list of values, a range, or a frozen distribution of SciPy.
Params: TypeAlias = Mapping[str, Any]

#: A distribution is tabulated at these quantiles. Its very ends may be infinite, or a forbidden 0.
_QUANTILES = np.linspace(1e-4, 1 - 1e-4, 1025)
_GRID = np.linspace(0, 1, len(_QUANTILES))


class ParamGene:
    """A parameter, and the values that the codes of its gene stand for."""

    name: str
    space: Space
    #: Codes that show what kinds of value there are: every option of a list, or else the two ends.
    probes: Sequence[float]
    #: The allowed values as plain data, for logs and checkpoints.
    description: Any
    #: Whether every value is a number.
    is_numeric = True

    def values(self, codes: Array) -> Array:
        raise NotImplementedError

    def value(self, code: float) -> Any:
        return self.values(np.array([code])).tolist()[0]

    def options(self) -> list[Any]:
        """The values of the `probes`."""
        return [self.value(code) for code in self.probes]


class _Listed(ParamGene):
    """Numbers are sorted, so that a step of the gene leads to a near value. Other options have no order."""

    def __init__(self, options: list[Any]) -> None:
        self.is_numeric = all(isinstance(each, Real) and not isinstance(each, bool) for each in options)
        self.space = Choice(options)
        if self.is_numeric:
            options = sorted(options)
            self.space = Integers(1, 0, len(options) - 1)
        self._options = np.fromiter(options, dtype=object, count=len(options))
        self.probes = range(len(options))
        self.description = plain(options, whole=True)

    def values(self, codes: Array) -> Array:
        return np.asarray(self._options[codes.astype(np.intp)])


class _Range(ParamGene):
    def __init__(self, numbers: range) -> None:
        self._start = min(numbers[0], numbers[-1])
        self._step = abs(numbers.step)
        self.space = Integers(1, 0, len(numbers) - 1)
        self.probes = (0, len(numbers) - 1)
        self.description = f"{self._start} to {self.value(len(numbers) - 1)} by {self._step}"

    def values(self, codes: Array) -> Array:
        return np.asarray(self._start + self._step * codes.astype(int))


class _Distributed(ParamGene):
    """The gene is a quantile, so it moves in steps of equal probability: for `loguniform`, by factors."""

    def __init__(self, distribution: Any, table: Array) -> None:
        self._table = table
        self._is_whole = hasattr(distribution, "pmf")
        self.space = Reals(1, 0, 1)
        self.probes = (0, 1)
        self.description = plain(distribution)

    def values(self, codes: Array) -> Array:
        if self._is_whole:
            return np.asarray(self._table[np.rint(codes * (len(_GRID) - 1)).astype(np.intp)], dtype=int)
        return np.asarray(np.interp(codes, _GRID, self._table))


def param_genes(params: Params | None) -> list[ParamGene]:
    """The genes in the order of their names, in which a step comes before its own parameters."""
    if params is None:
        return []
    if not isinstance(params, Mapping) or not all(isinstance(name, str) for name in params):
        raise ValueError(
            f'params must be one dict from names to values, such as {{"C": [1, 10]}}, not {params!r}.'
        )
    genes = []
    for name in sorted(params):
        gene = _gene_of(name, params[name])
        gene.name = name
        genes.append(gene)
    return genes


def _gene_of(name: str, allowed: Any) -> ParamGene:
    if hasattr(allowed, "ppf"):
        return _gene_of_distribution(name, allowed)
    is_array = isinstance(allowed, np.ndarray) and allowed.ndim == 1
    if not (is_array or isinstance(allowed, list | tuple | range)) or not len(allowed):
        raise ValueError(
            f"params[{name!r}] must be a list of values, a range, or a distribution of scipy.stats such as "
            f"loguniform(0.01, 100), not {allowed!r}."
        )
    if isinstance(allowed, range) and len(allowed) > 1:
        return _Range(allowed)
    options = [each.item() if isinstance(each, np.generic) else each for each in allowed]
    if _is_range(options):  # so that a log, which has a range as a list, gives the same gene
        step = options[1] - options[0]
        return _Range(range(options[0], options[-1] + step, step))
    return _Listed(options)


def _is_range(options: list[Any]) -> bool:
    if len(options) < 2 or any(type(each) is not int for each in options):
        return False
    steps = set(np.diff(options).tolist())
    return len(steps) == 1 and 0 not in steps


def _gene_of_distribution(name: str, distribution: Any) -> ParamGene:
    refusal = ValueError(f"The distribution of params[{name!r}] lacks its arguments, or has invalid ones.")
    try:
        with np.errstate(all="ignore"):
            table = np.asarray(distribution.ppf(_QUANTILES), dtype=float)
    except (TypeError, ValueError) as error:
        raise refusal from error
    if not np.isfinite(table).all():
        raise refusal
    if isinstance(getattr(distribution, "dist", None), type(stats.randint)):
        low, high = distribution.support()
        return _Range(range(int(low), int(high) + 1))
    return _Distributed(distribution, table)

"""What a search needs of a problem."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs.spaces.space import Space


class Problem(ABC):
    """The base class of problems: a space, and the fitness of its genomes.

    A subclass sets `space` and defines `fitness`, which takes a whole matrix of genomes. A genome that fails
    gets minus infinity, never NaN. For a plain function, `Objective` is shorter.

    Attributes
    ----------
    space : Bits, Masks, Reals, Integers, Choice or Joint
        The genomes that a search may propose.
    sign : float
        1 if higher fitness is better, which is the default, and -1 if lower is.

    Examples
    --------
    >>> class LeadingOnes(fs.Problem):
    ...     space = fs.Bits(8)
    ...
    ...     def fitness(self, genomes):
    ...         return self.space.matrix(genomes).cumprod(axis=1).sum(axis=1).astype(float)
    >>> fs.run(fs.make_toolbox(LeadingOnes(), "ga", seed=0), budget=256).fitness
    8.0
    """

    space: Space
    #: 1 if higher fitness is better, and -1 if lower is.
    sign = 1.0
    #: Whether that is settled. If not, individuals that minimise do so in DEAP's loops.
    has_direction = True
    #: Whether an evaluation has no effects, and costs so little that spare ones do not matter.
    is_cheap = False
    #: Whether a genome that was met before is answered from a cache.
    caches = False
    #: The score above which a front's hypervolume is measured.
    floor = 0.0
    #: How far another processor may move a fitness near zero.
    rounding_error = 0.0
    #: Those of its `parameters` that it worked out by itself, for which a checkpoint's values hold.
    decisions: frozenset[str] = frozenset()

    @abstractmethod
    def fitness(self, genomes: ArrayLike) -> Array:
        """The fitness of each row of `genomes`."""

    def fitness_by_row(self, genomes: Array) -> Callable[[int], float]:
        """A function that evaluates one row of these feasible genomes, and no other."""
        return lambda row: float(self.fitness(genomes[row : row + 1])[0])

    def unpenalised(self, genomes: ArrayLike) -> Array:
        """The fitness before `price` is subtracted."""
        return self.fitness(genomes)

    def price(self, genomes: Array) -> Array:
        """What the fitness subtracts for each genome's size."""
        return np.zeros(len(genomes))

    @property
    def trades_size(self) -> bool:
        """Whether the objectives of `trade_off` are the score and the size."""
        return True

    def objective_signs(self) -> tuple[float, ...]:
        """For each objective of `trade_off`, 1 if it is maximised and -1 if it is minimised."""
        return self.sign, -1.0

    def trade_off(self, genomes: Array) -> tuple[Array, Array]:
        """The fitness, and a column for each objective, all with the signs that make higher better."""
        return self._against_size(genomes, self.sign * self.unpenalised(genomes))

    def _against_size(self, genomes: Array, scores: Array) -> tuple[Array, Array]:
        sizes = self.space.sizes(genomes)
        # A failure counts as the largest subset too, so that it is on no front.
        sizes = np.where(scores == -np.inf, self._largest_size, sizes)
        return scores - self.price(genomes), np.column_stack([scores, -sizes])

    @property
    def _largest_size(self) -> int:
        return int(self.space.sizes(np.ones(self.space.size, dtype=bool)))

    def reference_point(self) -> Array | None:
        """The corner of the hypervolume, with the signs of `trade_off`. None leaves it to generation 0."""
        return np.array([self.floor, -(self._largest_size + 1)])

    @property
    def unit_of_volume(self) -> float:
        """What the hypervolume is divided by, so that a size counts as a fraction of all the features."""
        return self._largest_size if self.trades_size else 1.0

    def standard_error(self, genome: Array) -> float:
        """The standard error of the genome's score, or 0 if the score is exact."""
        return 0.0

    def measures(self, best: Array) -> dict[str, float]:
        """What is logged about the best genome besides its fitness, such as `search_score`."""
        return {}

    def failure(self, genome: Array) -> Exception:
        """Why `genome` ranks last."""
        return ValueError("its fitness is not a finite number")

    def failure_error(self, finding: str, genome: Array) -> ValueError:
        """The error that ends a search for its failures, with the cause for `genome`."""
        cause = self.failure(genome)
        error = ValueError(f"{finding} The cause for one: {type(cause).__name__}: {cause}")
        error.__cause__ = cause
        return error

    def check_failures(  # noqa: B027 - most problems need no check
        self, genomes: Array, fitness: Array, failures: int, evaluations: int, is_exhaustive: bool
    ) -> None:
        """Raise if failures decide the result. A search calls it for each batch of genomes that has some.

        The counts are those of the whole search, which `is_exhaustive` once it has tried every genome.
        By default nothing is raised, since a fitness of minus infinity may be a constraint.
        """

    def parameters(self) -> dict[str, Any]:
        """Every setting that decides the fitness, as plain values that are the same in every process."""
        return {"problem": type(self).__name__} | self.space.parameters()

    def describe(self, genome: Array) -> dict[str, Any]:
        """`genome` in the user's terms, as plain values."""
        return self.space.describe(genome)

    def genome_of(self, description: Mapping[str, Any]) -> Array:
        """The genome that `describe` described."""
        return np.asarray(self.space.matrix(description["genome"])[0])

    def arrays(self) -> dict[str, Array]:
        """What a checkpoint keeps for `adopt`."""
        return {}

    def adopt(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:  # noqa: B027
        """Take a checkpoint's values for these `parameters`. If one stays as it is, resuming is refused."""

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Within this, no cache answers for the fitness, and no evaluation is counted."""
        yield

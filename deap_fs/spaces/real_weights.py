"""The weights of a network as a real vector."""

from typing import Any, ClassVar

from deap_fs.spaces.reals import Reals


class RealWeights(Reals):
    """Real vectors whose genes are many and strongly coupled, so that differential steps suit them."""

    kinds: ClassVar[tuple[str, ...]] = ("real_weights", "reals")
    default_operators = {  # noqa: RUF012 - it is never changed
        "start": "uniform",
        "crossover": "difference",
        "mutation": "multiscale",
        "move": "differential",
    }

    @property
    def population_size(self) -> int:
        """Four members for each gene, from 50 to 200, since their differences must span the space."""
        return min(max(4 * self.size, 50), 200)

    def parameters(self) -> dict[str, Any]:
        """As those of `Reals`, since the genomes are the same and only the defaults differ."""
        return super().parameters() | {"space": Reals.__name__}

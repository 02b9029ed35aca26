"""An operator as users choose it: by name."""

from collections.abc import Callable, Iterable
from typing import Any

from deap_fs import checks
from deap_fs.spaces import Space


class Named:
    """`defaults` are all the settings that `function` has. A `trait` is passed to it after the genomes."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        suits: type[Space] = Space,
        trait: str | None = None,
        **defaults: Any,
    ) -> None:
        self.name, self.function, self.suits, self.trait, self.defaults = (
            name,
            function,
            suits,
            trait,
            defaults,
        )


def find(setting: str, name: Any, operators: Iterable[Named], space: Space) -> Named:
    """The operator of this name among those that suit `space`."""
    suited = {operator.name: operator for operator in operators if isinstance(space, operator.suits)}
    return checks.choice(f"For {type(space).__name__}, {setting}", name, suited)

"""The kinds of estimator that search, and what a study must know of each."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Kind:
    """An estimator tells its kind by its parameters, so no study needs to import the other kinds."""

    #: The parameter that no kind before it in `_KINDS` has.
    telling_parameter: str
    #: Whether numba compiles kernels for its fitness or its operators.
    has_kernels: bool = True
    #: What its searches maximise, if that is not the estimator's own score.
    own_fitness: str | None = None


SUBSET = Kind("estimator")
NETWORK = Kind("hidden_layer_sizes")
SPECTRA = Kind("preprocessings", own_fitness="marginal likelihood")
AUTOMATIC = Kind("max_features", has_kernels=False, own_fitness="left-out R²")
_KINDS = (SUBSET, NETWORK, SPECTRA, AUTOMATIC)


def kind_of(search: Any) -> Kind:
    return next(kind for kind in _KINDS if hasattr(search, kind.telling_parameter))

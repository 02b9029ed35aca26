"""Keeps the settings of a subclass whose own `__init__` does not name them."""

from copy import copy
from inspect import Parameter, signature
from typing import Any, Self

from sklearn.base import BaseEstimator, clone

from deap_fs._utils.naming import parameter_names


class InheritedSettings(BaseEstimator):
    """scikit-learn knows only the parameters that the last `__init__` names.

    So `clone` would reset what a subclass passes on as `**keywords`, and a study could not set the seed or
    the strategy of a subclass that leaves them out. Here such a setting counts as a parameter too.
    """

    #: The settings of the base class that `get_params` shows besides those in the subclass's signature.
    _inherited: tuple[str, ...] = ()

    @classmethod
    def _base_settings(cls) -> list[str]:
        """The parameters of the base class."""
        raise NotImplementedError

    def _inherit_keywords(self) -> None:
        """The base class calls this in its `__init__`."""
        parameters = signature(type(self).__init__).parameters.values()
        if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters):
            self._inherit(self._base_settings())
        else:
            self._inherit(["random_state"])  # a study seeds only what `get_params` shows

    def _inherit(self, names: list[str]) -> None:
        unnamed = set(names).difference(parameter_names(type(self)), self._inherited)
        unnamed.intersection_update(self._base_settings())
        if unnamed:
            self._inherited = (*self._inherited, *sorted(unnamed))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, as in scikit-learn."""
        params: dict[str, Any] = super().get_params(deep)
        for name in self._inherited:
            value = getattr(self, name)
            params[name] = value
            if deep and hasattr(value, "get_params"):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set the parameters, as in scikit-learn."""
        self._inherit([key.partition("__")[0] for key in params])
        super().set_params(**params)
        return self

    def __sklearn_clone__(self) -> Any:
        if not self._inherited:
            return super().__sklearn_clone__()
        plain = copy(self)
        plain._inherited = ()
        twin = clone(plain)
        twin._inherited = self._inherited
        for name in self._inherited:
            setattr(twin, name, clone(getattr(self, name), safe=False))
        return twin

"""The ranges and distributions among an estimator's `params`, as data that a saved model can hold."""

from typing import Any

from deap_fs._utils.distributions import description_of, distribution_of


def params_as_data(params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """`params` with lists in place of ranges and distributions, and which of the two each such name had."""
    data = dict(params)
    kinds = {}
    for name, allowed in params.items():
        if isinstance(allowed, range):
            data[name] = [allowed.start, allowed.stop, allowed.step]
            kinds[name] = "range"
        elif description := description_of(allowed):
            data[name] = description
            kinds[name] = "distribution"
    return data, kinds


def params_from_data(data: dict[str, Any], kinds: dict[str, str]) -> dict[str, Any]:
    params = dict(data)
    for name, kind in kinds.items():
        params[name] = range(*data[name]) if kind == "range" else distribution_of(data[name])
    return params

"""What the estimator of `select` or `train` has chosen, in words and as keys of `--json`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from deap_fs.cli.automatic import AUTO, SPECTRA

if TYPE_CHECKING:
    from deap_fs._utils.arrays import Array

_MOST_SHOWN = 20
_MOST_PARTS_SHOWN = 3


@dataclass(frozen=True)
class Choice:
    selected: list[str]
    lines: list[str]
    facts: dict[str, Any] = field(default_factory=dict)


def choice_of(model: Any, name: str, targets: list[str]) -> Choice:
    """`name` is that of `--model`."""
    choice = _of_any(model, name, targets)
    if failures := getattr(model, "failures_", 0):
        choice.lines.append(f"In the search on all the rows, {failures} candidates failed and ranked last.")
    return choice


def choice_of_network(model: Any) -> Choice:
    """`model` is a pipeline that ends in the network."""
    network = model[-1]
    selected = _needed(model)
    inputs = network.support_.sum() if network.select_features else network.n_features_in_
    sizes = "-".join(map(str, [inputs, *map(len, network.intercepts_)]))
    lines = [f"Evolved a {sizes} network in {network.n_evaluations_:,} evaluations."]
    if network.select_features:
        lines.append(f"It uses {len(selected)} of {model.n_features_in_} features: {', '.join(selected)}.")
    return Choice(selected, lines)


def _of_any(model: Any, name: str, targets: list[str]) -> Choice:
    if name == SPECTRA:
        return _of_spectra(model, targets)
    if name == AUTO:
        return _of_automatic(model)
    selected = _needed(model)
    if hasattr(model, "supports_"):
        return Choice(selected, [_of_committee(model, selected)])
    return Choice(selected, [_selected_line(model, selected, selected)])


def _needed(model: Any) -> list[str]:
    from deap_fs.estimators.inputs import needed_columns  # it loads scikit-learn

    return needed_columns(model)


def _selected_line(model: Any, selected: list[str], shown: list[str]) -> str:
    return f"Selected {len(selected)} of {model.n_features_in_} features: {', '.join(shown)}"


def _of_committee(committee: Any, selected: list[str]) -> str:
    names = committee.feature_names_in_
    frequencies = committee.frequencies_
    top = (-frequencies).argsort(kind="stable")[: min(len(selected), _MOST_SHOWN)]
    return (
        f"A committee of {len(committee.supports_)} uses {len(selected)} of {len(names)} features. "
        f"Chosen most often: {', '.join(f'{names[at]} ({frequencies[at]:.0%})' for at in top)}"
    )


def _of_automatic(model: Any) -> Choice:
    selected = _needed(model)
    parts = model.estimator_.weights_
    shown = selected
    if model.band_width:
        shown = band_names(model.support_, model.feature_names_in_)
    lines = [
        _selected_line(model, selected, shown),
        f"The method that did best on rows that it had not seen: {model.method_}.",
        f"The final model is a weighted mean of: {_weighted(parts, len(parts))}.",
    ]
    return Choice(selected, lines, {"method": model.method_, "model_parts": parts})


def _of_spectra(model: Any, targets: list[str]) -> Choice:
    names = model.feature_names_in_
    selected = list(names[model.support_])
    lines = [_selected_line(model, selected, band_names(model.support_, names))]
    facts = _spectra_facts(model)
    members = len(model.supports_)
    lines.append(f"These bands carry at least half of the weight in a committee of {members} models.")
    if not hasattr(model, "committees_"):
        lines.append(f"Its main parts: {_weighted(facts['model_parts'], _MOST_PARTS_SHOWN)}.")
        return Choice(selected, lines, facts)
    facts["targets"] = {}
    for target, committee in zip(targets, model.committees_, strict=True):
        facts["targets"][target] = _spectra_facts(committee)
        parts = _weighted(facts["targets"][target]["model_parts"], _MOST_PARTS_SHOWN)
        lines.append(f"The bands for {target}: {', '.join(band_names(committee.support_, names))}")
        lines.append(f"The main parts for {target}: {parts}.")
    return Choice(selected, lines, facts)


def _spectra_facts(committee: Any) -> dict[str, Any]:
    members = committee.members_
    weights = members["weight"].groupby(members["family"] + " on " + members["preprocessing"]).sum()
    return {"bands": committee.bands_, "model_parts": (weights / weights.sum()).to_dict()}


def _weighted(parts: dict[str, float], most: int) -> str:
    heaviest = sorted(parts, key=parts.__getitem__, reverse=True)[:most]
    return ", ".join(f"{part} ({parts[part]:.0%})" for part in heaviest)


def band_names(support: "Array", names: "Array") -> list[str]:
    """Each run of chosen columns, by the names of its ends, such as "900 nm to 940 nm"."""
    from deap_fs._utils.spectral_axis import positions_of, ranges_of

    axis = positions_of(list(names), len(names))
    name_at = dict(zip(axis.tolist(), names, strict=True))
    return [" to ".join(dict.fromkeys(name_at[end] for end in ends)) for ends in ranges_of(support, axis)]

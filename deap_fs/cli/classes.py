"""`--positive` and `--balanced`."""

from typing import TYPE_CHECKING, Any

from deap_fs.cli.output import printable
from deap_fs.cli.status import echo

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset


def positive_of(dataset: "Dataset", given: dict[str, Any]) -> Any:
    """The target's own label for `--positive`, or None without that option."""
    import numpy as np

    from deap_fs.validation.positive_class import label_named

    if given.get("positive") is None:
        return None
    _require_classes("--positive", dataset)
    return label_named(given["positive"], np.unique(dataset.y), "--positive")


def point_out_default_positive(dataset: "Dataset", given: dict[str, Any]) -> None:
    """Of two words, the later one in the alphabet may well be "healthy" or "normal"."""
    from deap_fs.studies.assessment.figures import default_positive

    classes = sorted(dataset.y.unique().tolist())
    if given.get("positive") is None and len(classes) == 2 and isinstance(classes[0], str):
        label = default_positive(classes)
        echo(printable(f"Took {label!r} for the positive class; --positive names the other."), err=True)


def class_weight_of(dataset: "Dataset", given: dict[str, Any]) -> Any:
    if not given.get("balanced"):
        return None
    _require_classes("--balanced", dataset)
    return "balanced"


def scoring_of(dataset: "Dataset", given: dict[str, Any]) -> str | None:
    """The `scoring` that `--scoring`, `--positive` and `--balanced` mean together."""
    from deap_fs.validation.positive_class import with_positive

    scoring = given.get("scoring")
    if class_weight_of(dataset, given) and scoring is None:
        scoring = "balanced_accuracy"
    named: str | None = with_positive(scoring, positive_of(dataset, given))
    return named


def check_positive_is_scored(given: dict[str, Any]) -> None:
    """For a command that prints one score, and no figures of a class."""
    if given.get("positive") is None:  # `benchmark` has it only for each problem
        return
    from deap_fs.validation.positive_class import WITH_POSITIVE

    if given["scoring"] not in WITH_POSITIVE:
        raise ValueError(
            f"--positive has no effect here unless --scoring is one of {', '.join(WITH_POSITIVE)}."
        )


def _require_classes(flag: str, dataset: "Dataset") -> None:
    if dataset.task != "classification":
        raise ValueError(
            f"{flag} needs classes, but the target is continuous. If the task is wrong, give --task."
        )

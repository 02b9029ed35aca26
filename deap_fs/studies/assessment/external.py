"""An external test set: its checks, and the fits on all the training rows that are scored on it."""

from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.frames import as_kind_of, as_pandas, is_frame, labels_of, take_columns
from deap_fs._utils.typing import PathLike
from deap_fs.estimators.domain.outliers import outlier_reasons
from deap_fs.evolution.generation import Observer
from deap_fs.studies.assessment.figures import one_fold
from deap_fs.studies.assessment.leaks import leak_cautions
from deap_fs.studies.assessment.positive import settle_positive
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import searching
from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.studies.core.jobs import execute
from deap_fs.studies.core.runner import Runner
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.model_parts import parts_of
from deap_fs.validation.target import Target, dense, per_row


@dataclass(frozen=True)
class ExternalSet:
    """The test rows in the form of the training rows, as the only fold of a study of their own."""

    data: StudyData
    folds: Folds
    #: Why its scores may mislead.
    cautions: list[str]

    @classmethod
    def of(cls, test: Any, training: StudyData, y: Any, groups: Any, ordered: bool) -> "ExternalSet":
        """`test` is the argument of `assess`. `y` and `groups` are those of the training rows, as given."""
        if not (isinstance(test, tuple | list) and len(test) in (2, 3)):
            raise ValueError("test must be (X_test, y_test) or (X_test, y_test, groups_test).")
        X_test, y_test, test_groups = [*test, None][:3]
        data = copy(training)
        try:
            data.columns = _columns(X_test, training)
            data.target = _target(_same_targets(y_test, y), data.columns.rows, training)
            folds = one_fold(data.columns.rows, test_groups, ordered)
            is_one_group = folds.groups is not None and not folds.groups.any()
            if is_one_group:
                folds.groups = None
            data.scoring_on(folds)
        except ValueError as error:
            raise ValueError(f"The test set cannot be used: {_cause(error, data, training)}") from error
        data.X = data.columns.data
        data.groups = folds.groups
        data.fingerprint = data.columns.fingerprint(data.target.y, np.array([str(_text_cells(data.columns))]))
        cautions = leak_cautions(training.columns, data.columns, groups, test_groups)
        if is_one_group:
            cautions.append("All the test rows are in one group, so the intervals hold for that group alone.")
        if data.target.classes is not None and len(present := np.unique(data.target.y)) == 1:
            cautions.append(
                f"All the test rows have the class {present.tolist()[0]!r}, so they cannot show whether the "
                "model tells the classes apart."
            )
        return cls(data, folds, cautions + _unseen_classes(data.target, training.target))

    def cautions_for(self, model: Any) -> list[str]:
        """With the rows that lie outside the domain of the fitted `model`, as `is_outlier` finds them."""
        reasons = outlier_reasons(model, self.data.X)
        if reasons is None or not (count := np.count_nonzero(reasons != "")):
            return list(self.cautions)
        return [
            *self.cautions,
            f"{count:,} of the {len(reasons):,} test rows lie far outside the training data, where a "
            "prediction cannot be trusted. The test scores include them.",
        ]

    def baseline_jobs(self, baselines: dict[str, Any], training: StudyData, seed: int) -> list[FitJob]:
        return [
            replace(self._job({"baseline": name}, model, training, seed), is_baseline=True)
            for name, model in baselines.items()
        ]

    def test_final(
        self,
        runner: Runner,
        model: Any,
        seed: int,
        observers: tuple[Observer, ...],
        checkpoint: PathLike | None,
    ) -> tuple[Any, FitResult]:
        """The final model and its result. It is fitted here, unless it is given as `model`.

        A journal holds no models, so the fit resumes from a checkpoint of its own searches.
        """
        training = runner.data
        arguments = dict(training.fit_params)
        if checkpoint is not None:
            arguments[f"{searching(training.model)[0]}checkpoint"] = Path(checkpoint, "final")
        fitted = [] if model is None else [model]
        job = self._job({}, training.model, training, seed)
        job = replace(job, observers=observers, fit_params=arguments, fitted=fitted)
        result = execute(training, job)
        if result.status != "finished":
            step = "cannot be scored on the test set" if fitted else "cannot be fitted"
            raise ValueError(f"The final model {step}. {result.error}")
        runner.track(job, result)
        runner.bar.advance()
        return fitted[0], result

    def _job(self, labels: dict[str, Any], model: Any, training: StudyData, seed: int) -> "ExternalJob":
        """Its labels name the test set, so that a checkpoint can serve another one too."""
        rows = np.arange(training.columns.rows)
        labels = labels | {"test": self.data.fingerprint}
        return ExternalJob(labels, model, rows, self.folds.rows, seed, keeps_answers=True, external=self.data)


@dataclass(frozen=True)
class ExternalJob(FitJob):
    """Its `test` rows are those of the `external` data."""

    external: Any = None
    score_name: str = "test_score"
    #: For the final model: it gets the fitted model, unless it has one already.
    fitted: list[Any] | None = field(default=None, repr=False)

    def _fitted(self, data: StudyData, observers: list[Observer]) -> Any:
        if self.fitted is None:
            return super()._fitted(data, observers)
        if not self.fitted:
            self.fitted.append(super()._fitted(data, observers))
        return self.fitted[0]

    def examine(self, model: Any, data: StudyData, result: FitResult) -> None:
        super().examine(model, self.external, result)

    def score(self, data: StudyData, result: FitResult) -> float:
        if result.response is None:
            return np.nan
        scoring = self.external.scoring_on(one_fold(len(self.test), None, False))
        return float(scoring.of_responses([np.array(result.response)]))


def check_test_set(test: Any, model: Any, X: Any, y: Any, scoring: Any, positive: Any) -> None:
    """Raise the error that `assess` would raise about `test`."""
    training = StudyData(model, X, y, None, scoring)
    settle_positive(training, positive)
    ExternalSet.of(test, training, y, None, ordered=False)


def _columns(X: Data, training: StudyData) -> Columns:
    """Frames are matched by the names of their columns, and anything else by position."""
    own = training.columns
    if is_frame(X) and is_frame(training.X) and (labels := list(map(str, labels_of(X) or ()))) != own.names:
        places = {name: place for place, name in enumerate(labels)}
        if lacking := [place for place, name in enumerate(own.names) if name not in places]:
            raise ValueError(f"it lacks the {own.listed(np.array(lacking))}.")
        X = take_columns(X, np.array([places[name] for name in own.names]))
    if len(shape := np.shape(X)) != 2 or shape[1] != own.count:
        raise ValueError(f"X has {own.count} features, but X_test has the shape {shape}.")
    if shape[0] < 2:
        raise ValueError("it needs at least 2 rows.")
    if is_frame(training.X):
        frame = pd.DataFrame(as_pandas(X)).set_axis(labels_of(training.X) or [], axis=1)
        X = as_kind_of(training.X, frame.infer_objects())
    elif is_frame(X):
        X = as_pandas(X).to_numpy()

    columns = Columns(X)
    if len(texts := np.flatnonzero(columns.is_text & ~own.is_text)):
        raise ValueError(f"it has text in the {own.listed(texts)}, where the training rows have numbers.")
    if len(columns.missing) and not len(own.missing) and not _takes_missing_values(training.model):
        raise ValueError(
            f"it has missing values in the {own.listed(columns.missing)}, which the model cannot fill."
        )
    return columns


def _takes_missing_values(model: Any) -> bool:
    has_imputer = any(hasattr(part, "missing_values") for part in parts_of(model))
    return has_imputer or bool(get_tags(model).input_tags.allow_nan)


def _text_cells(columns: Columns) -> list[Any]:
    """Their numbers tell only which cells are equal."""
    if not columns.is_text.any():
        return []
    return list(np.asarray(as_pandas(columns.take(columns.is_text))).tolist())


def _same_targets(y_test: Any, y: Any) -> Any:
    """Several targets are matched by their names."""
    if not (is_frame(y_test) and is_frame(y)):
        return y_test
    names = labels_of(y) or []
    if lacking := [name for name in names if name not in y_test.columns]:
        raise ValueError(f"it lacks the target {lacking[0]!r}.")
    return as_pandas(y_test)[names]


def _target(y_test: Any, rows: int, training: StudyData) -> Target:
    """It has the classes of both sets, and may itself have a single class or value."""
    own = training.target
    if y_test is None and own.y.dtype.names == ():
        return Target.of(training.model, None, rows)
    y = per_row("y_test", dense(y_test), rows)
    if y.shape[1:] == (1,):
        y = y[:, 0]
    if y.shape[1:] != own.y.shape[1:]:
        raise ValueError(f"y has the shape {own.y.shape}, but y_test has {y.shape}.")
    if y.dtype.names is None and len(missing := np.nonzero(pd.isna(y))[0]):
        raise ValueError(f"{len(missing)} value(s) of y_test are missing, the first in row {missing[0]}.")
    if own.classes is not None:
        y = _as_training_labels(y, own.classes)
    both = Target.of(training.model, np.concatenate([own.y, y]), len(own.y) + rows)
    return both.take(len(own.y) + np.arange(rows))


def _as_training_labels(y: Array, classes: Array) -> Array:
    """1.0 becomes 1, say."""
    places = pd.Index(classes.tolist(), dtype=object).get_indexer(y.astype(object))
    if (places < 0).all():
        raise ValueError(
            f"none of its classes, such as {y.tolist()[0]!r}, is among those of the training rows, "
            f"such as {classes.tolist()[0]!r}."
        )
    if (places < 0).any():
        return y
    return np.asarray(classes[places])


def _new_classes(test: Target, training: Target) -> list[Any]:
    if test.classes is None or training.classes is None:
        return []
    return list(np.setdiff1d(test.classes, training.classes).tolist())


def _cause(error: ValueError, data: StudyData, training: StudyData) -> str:
    """A scorer's complaint is about folds or averages, and does not name the class at fault."""
    if data.target is training.target or data.target.classes is None:
        return str(error)
    name = training.scoring_on(None).name
    if new := _new_classes(data.target, training.target):
        return f"it has the class {new[0]!r}, which the training rows lack, so {name} is not defined."
    if absent := np.setdiff1d(data.target.classes, data.target.y).tolist():
        return f"it has no row of the class {absent[0]!r}, so {name} is not defined."
    return str(error)


def _unseen_classes(test: Target, training: Target) -> list[str]:
    new = _new_classes(test, training)
    if not new:
        return []
    count = np.isin(test.y, new).sum()
    return [
        f"{count:,} of the {len(test.y):,} test rows have a class that the training rows lack, "
        f"such as {new[0]!r}. They count as errors."
    ]

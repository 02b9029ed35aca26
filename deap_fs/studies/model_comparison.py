"""Any models side by side on the same folds, down to each held-out prediction."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Data
from deap_fs._utils.plain import plain
from deap_fs.studies.core import models as lineup
from deap_fs.studies.core.appraisal import Tested, appraise, run_baselines
from deap_fs.studies.core.baselines import standard_baselines
from deap_fs.studies.core.choices import spectrum_of, supports_of
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.fits import FitJob, FitResult, scores_of
from deap_fs.studies.core.intervals import count_units
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.runner import running
from deap_fs.studies.core.seeds import fit_seed, study_seed
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.core.statistics import overlap_of, paired_tests_of_repeats
from deap_fs.studies.core.study import Study, tabulate
from deap_fs.validation.scoring import Scoring


class ModelComparison(Study):
    """What `compare_models` found. Its table has a row for each model and fold."""

    kind = "models"

    @property
    def scores(self) -> pd.Series:
        """Each model's held-out score; NaN if one of its fits failed."""
        return pd.Series(self.facts["scores"], dtype=float, name="held_out_score").rename_axis("model")

    @property
    def means(self) -> pd.DataFrame:
        """Those scores, the `errors`, and the mean features and seconds of a fit."""
        errors = [self.errors()] if self.facts["predicted"] else []
        costs = self.table.groupby("model", sort=False)[["size", "seconds"]].mean().dropna(axis=1, how="all")
        return pd.concat([self.scores, *errors, costs], axis=1)

    def paired(self) -> pd.DataFrame:
        """A row for each fold and a column for each model; NaN where the folds are pooled."""
        return self.table.pivot(index="fold", columns="model", values="held_out_score")[self.scores.index]

    @property
    def tests(self) -> pd.DataFrame:
        """The corrected resampled t-test for each pair of models, as in `Comparison.tests`."""
        return paired_tests_of_repeats(self.paired().dropna(axis=1, how="all"), self.facts)

    @property
    def measured(self) -> pd.Series:
        """The target of each held-out row, by its label in X."""
        return pd.Series(self.facts["measured"], pd.Index(self.facts["rows"], name="row"), name="measured")

    @property
    def predictions(self) -> pd.DataFrame:
        """A column for each model, and a row for each of `measured`."""
        if not self.facts["predicted"]:
            raise ValueError("Predictions are kept for one target only, under a score that reads `predict`.")
        return pd.DataFrame(self.facts["predicted"], self.measured.index)

    def _residuals(self) -> pd.DataFrame:
        predictions, measured = self.predictions, self.measured.to_numpy()
        if self.facts["has_classes"]:
            return predictions.ne(measured, axis=0).astype(float).where(predictions.notna())
        return predictions.astype(float).sub(measured, axis=0)

    def errors(self, without: Iterable[Any] = ()) -> pd.DataFrame:
        """Each model's `rmsep` and `max_error`, or its share of `misses`, over all held-out predictions.

        `without` are labels of rows in X that do not count. The other folds have still trained on them.
        """
        residuals = self._residuals()
        labels = residuals.index.map(str)
        left_out = list(map(str, without if pd.api.types.is_list_like(without) else [without]))
        if unknown := [label for label in left_out if label not in labels]:
            raise ValueError(f"No held-out row is labelled {unknown[0]!r}. The first is {labels[0]!r}.")
        residuals = residuals[~labels.isin(left_out)]
        if self.facts["has_classes"]:
            return residuals.mean(skipna=False).rename_axis("model").to_frame("misses")
        rmsep, largest = (residuals**2).mean(skipna=False) ** 0.5, residuals.abs().max(skipna=False)
        return pd.DataFrame({"rmsep": rmsep, "max_error": largest}).rename_axis("model")

    @property
    def error_correlations(self) -> pd.DataFrame:
        """Between the models' held-out errors. The lower they are, the more an ensemble can gain."""
        return self._residuals().corr()

    @property
    def frequencies(self) -> pd.DataFrame:
        """For each model that selects columns of X, the share of its subsets that hold each."""
        return pd.DataFrame(self.facts["frequencies"], self.facts["features"], dtype=float)

    def headline(self) -> dict[str, float]:
        return {
            f"held_out_score.{name}": score for name, score in self.scores.items()
        } | self.baseline_scores()

    def summary(self) -> str:
        means = self.means.rename_axis(None).to_string(float_format="{:.4g}".format, na_rep="")
        first, *rest = self.findings()
        return "\n".join([first, means, *rest])

    def findings(self) -> list[str]:
        folds = self.table["fold"].nunique()
        lines = [f"Held-out {self.scoring}, with every model on the same {folds} folds."]
        if self.appraisal:
            lines += self._beside(f"The highest score, that of {self.scores.idxmax()},")
        if self.facts["frozen"]:
            lines.append(lineup.FROZEN.format("; ".join(self.facts["frozen"])))
        return lines + self._trouble()


def compare_models(
    models: Mapping[str, Any],
    X: Data,
    y: Any,
    cv: Any = 5,
    groups: Any = None,
    random_state: Any = None,
    *,
    scoring: Any = None,
    **options: Unpack[Options],
) -> ModelComparison:
    """Fit each model on the same training folds, searches and filters included, and keep its predictions.

    Parameters
    ----------
    models : mapping of name to estimator
        Plain ones, ours, pipelines, and scikit-learn's voting or stacking ensembles of any of them.
    cv : int or splitter
        Made into folds as for `FeatureSubset`.
    groups : array-like of shape (rows,), optional
        Kept whole in these folds, in those of every search within a model, and in those of a stack.
    scoring : str or callable, optional
        By default accuracy or R².
    **options
        n_jobs, client, checkpoint, tracking, progress: see `Options`. It logs unless `tracking=False`.
    """
    named, seed = lineup.named_models(models), study_seed(random_state, options)
    data = lineup.data_of(named, X, y, groups, scoring)
    splitting = Splitting.of(data, named.values(), options)
    folds = splitting.folds(cv, seed)
    baselines = standard_baselines(data, folds.ordered)
    judges = {name: Scoring(model, data.scoring, data.target, folds) for name, model in named.items()}
    fits = [
        FitJob({"model": name, "fold": fold}, model, *split, fit_seed(seed, fold))
        for name, model in named.items()
        for fold, split in enumerate(folds)
    ]
    judge = next(iter(judges.values()))
    settings = lineup.settings_of(named, "models") | splitting.settings()
    settings |= {
        "scoring": plain(judge.name),
        "folds_fingerprint": folds.fingerprint,
        "random_state": seed,
    }
    count = len(fits) + len(baselines) * len(folds)
    with running("models", data, settings, count, Options(tracking=True) | options) as runner:
        flat = runner.run(fits)
        results = {name: flat[n * len(folds) :][: len(folds)] for n, name in enumerate(named)}
        scores = {name: scores_of(judges[name], each) for name, each in results.items()}
        by_fold = np.concatenate([each for _, each in scores.values()])
        labels = lineup.row_labels(data)
        facts: dict[str, Any] = {
            "scoring": settings["scoring"],
            "scores": {name: whole for name, (whole, _) in scores.items()},
            "overlap": overlap_of(list(folds)),
            "units": count_units(folds),
            "frozen": [name for name, model in named.items() if lineup.frozen_in(model)],
            "has_classes": data.target.classes is not None,
            "rows": [labels[row] for row in folds.rows],
            "measured": data.target.y[folds.rows].tolist(),
            "predicted": {
                name: _predicted(data, each, folds.sizes.tolist())
                for name, each in results.items()
                if lineup.predicts_one_value(judge)
            },
            "features": data.columns.names,
            "frequencies": _frequencies(results, data.columns.names),
            "spectrum": spectrum_of(data.columns),
        }
        study = ModelComparison(*tabulate(fits, flat, {"held_out_score": by_fold}), facts)
        if study.scores.notna().any():
            leader = study.scores.idxmax()
            tested = Tested.of(data, named[leader], folds, results[leader])
            facts["appraisal"] = appraise(data, tested, run_baselines(runner, baselines, folds, seed))
        return runner.conclude(study)


def _predicted(data: StudyData, results: list[FitResult], sizes: list[int]) -> list[Any]:
    """In the order of the folds' rows, with None for those of a fit that failed."""
    classes, values = data.target.classes, []
    for result, size in zip(results, sizes, strict=True):
        if result.response is None:
            values += [None] * size
        else:
            response = np.ravel(result.response)
            values += (response if classes is None else classes[response.astype(int)]).tolist()
    return values


def _frequencies(results: dict[str, list[FitResult]], names: list[str]) -> dict[str, list[float]]:
    found = {name: supports_of(each, names) for name, each in results.items()}
    return {
        name: supports.mean(axis=0).tolist()
        for name, (features, supports) in found.items()
        if len(supports) and features == names
    }

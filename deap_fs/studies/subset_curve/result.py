"""What `subset_curve` found."""

import numpy as np
import pandas as pd

from deap_fs.plots.page import Page
from deap_fs.studies.core.models import FROZEN
from deap_fs.studies.core.statistics import corrected_error, margin
from deap_fs.studies.core.study import Study, as_text

KEYS = ["ranking", "model", "step"]
COSTS = ["seconds", "test_seconds", "model_bytes"]


class SubsetCurve(Study):
    """The scores of models against the number of features, as `subset_curve` returns them.

    `step` is the size or threshold that was asked for, and NaN for a selector's own subset. `size` is the
    number of features that the fit had. `repeat_score` is that of the whole cross-validation it is part of.

    Attributes
    ----------
    table : DataFrame
        A row for each ranking, model, step, repeat and fold.
    curves : DataFrame
        It has no rows. The searches of the rankings are logged to MLflow.
    facts : dict
        The settings, and the findings that do not fit a table.
    run_id : str or None
        The study's parent run in MLflow, if it was logged.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> models = {"bayes": GaussianNB()}
    >>> curve = fs.subset_curve([2, 0, 1], models, X, y, sizes=[1, 3], cv=2, random_state=0, tracking=False)
    >>> curve.frequencies["x2"].tolist()
    [1.0, 1.0]
    """

    kind = "curve"

    @property
    def means(self) -> pd.DataFrame:
        """The mean size and held-out score for each ranking, model and step.

        It also has the `margin` of the score's 95% interval, and the median training time, testing time and
        pickled size. A failed fit makes a score NaN.
        """
        points = self.table.groupby(KEYS, sort=False, dropna=False)
        overlap = self.facts["overlap"]

        def half_width(scores: pd.Series) -> float:
            known = scores.dropna().to_numpy()
            return margin(corrected_error(known, overlap), len(known))

        means = points.agg(
            size=("size", "mean"),
            held_out_score=("repeat_score", lambda scores: scores.mean(skipna=False)),
            margin=("held_out_score", half_width),
            repeats=("repeat", "nunique"),
        )
        if self.facts.get("intervals"):  # format 1 had only the folds' scores
            low, high = np.transpose(self.facts["intervals"])
            means["margin"] = np.maximum(means["held_out_score"] - low, high - means["held_out_score"])
        costs = self.table[COSTS].where(self.table["status"] == "finished", axis=0)
        medians = self.table[KEYS].join(costs).groupby(KEYS, sort=False, dropna=False).median()
        return means.join(medians).reset_index()

    @property
    def best(self) -> pd.DataFrame:
        """The row of `means` at each ranking's and model's best length: of equal scores, the shortest.

        These scores are a little optimistic, since they chose the length.
        """
        means = self.means.dropna(subset="held_out_score")
        order = np.lexsort((means["size"], -means["held_out_score"].round(12)))
        return means.iloc[order].drop_duplicates(["ranking", "model"]).reset_index(drop=True)

    @property
    def frequencies(self) -> pd.DataFrame:
        """For each ranking and step, the fraction of the folds in which each feature was used."""
        index = pd.MultiIndex.from_tuples(
            [(each["ranking"], each["step"]) for each in self.facts["used"]], names=["ranking", "step"]
        )
        return pd.DataFrame([each["shares"] for each in self.facts["used"]], index, self.facts["features"])

    @property
    def hardest_rows(self) -> pd.DataFrame:
        """Each held-out row's target and `error` over all the fits, the largest first.

        The error is the fraction of misses, or the mean absolute error. The models count equally.
        """
        if not self.facts["rows"]:
            raise ValueError("Errors are kept for one target only, under a score that reads `predict`.")
        table = pd.DataFrame(self.facts["rows"]).set_index("row").dropna(subset="error")
        return table.sort_values("error", ascending=False, kind="stable")

    def headline(self) -> dict[str, float]:
        """The figures that its MLflow run shows."""
        return {
            f"{measure}.{row['ranking']}.{row['model']}": row[column]
            for _, row in self.best.iterrows()
            for measure, column in (("best_score", "held_out_score"), ("best_size", "size"))
        } | self.baseline_scores()

    def summary(self) -> str:
        """The findings in plain words."""
        first, *rest = self.findings()
        best = self.best.rename(columns={"step": "threshold"})
        if self.facts["along"] != "threshold":
            best = best.drop(columns="threshold")
        return "\n".join([first, as_text(best, index=False), *rest])

    def findings(self) -> list[str]:
        """The lines of the summary, without its table."""
        lines = [
            f"Each model's best length by held-out {self.scoring}, with the ranking fitted inside each fold.",
            "These scores chose the lengths, so they are a little optimistic. Those on the curve are not.",
        ]
        if self.facts["frozen"]:
            lines[0] = f"Each model's best length by held-out {self.scoring}."
            lines.append(FROZEN.format("; ".join(self.facts["frozen"])))
        return lines + self._beside("The highest score") + self._trouble()

    def _page(self) -> Page:
        from deap_fs.studies.subset_curve.page import page_of

        hardest_rows = self.hardest_rows if self.facts["rows"] else None
        return page_of(self, self.findings(), self.means, self.best, hardest_rows)

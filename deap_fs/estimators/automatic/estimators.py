"""The public automatic estimators."""

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin

from deap_fs._utils.arrays import Array
from deap_fs._utils.class_factors import ClassWeight
from deap_fs._utils.naming import parameter_names
from deap_fs._utils.typing import ColumnsLike, CVLike, RandomStateLike, ScoringLike, TableLike
from deap_fs.estimators.automatic.auto_subset import AutoSubset
from deap_fs.estimators.automatic.blend import BlendClassifier, BlendRegressor
from deap_fs.evolution.strategies.names import StrategyChoice
from deap_fs.problems.genes import FeatureGroups
from deap_fs.problems.subset_data import Costs


class AutoSubsetClassifier(ClassifierMixin, AutoSubset):
    """Chooses one list of features and a classifier for them, with no model to pick.

    Three rankings propose subsets: the lasso, forward selection, and elimination under a kernel. A GA or PSO
    improves on them. Held-out rows then decide among the methods and the sizes, so that a search wins only
    where it does not fit noise. The final model is a `BlendClassifier` of the selected columns alone.

    Parameters
    ----------
    max_features : int, optional
        The most columns in the subset. By default it has at most 90, unless more are clearly better.
    strategy : str or Strategy, default="ga"
        The search algorithm: a name such as "ga" or "pso", or a strategy. Its population has 20 members,
        unless it says otherwise.
    random_state : int or generator, optional
        The seed of the folds and the searches. By default each fit draws a new one.
    n_jobs : int, optional
        The threads, by default all cores. They do not change the result.
    budget : int, default=240
        The evaluations of each search. There is one for each fold that is used, and one for all the rows.
    cv : int, splitter or iterable of splits, default=5
        The folds of the check. A number shuffles the rows, stratifies classes and keeps groups whole. Only
        the last folds are used, as many as hold 180 rows, and at most ten.
    scoring : str or callable, optional
        The score by which the check chooses, as for `cross_val_score`. By default, and for "accuracy", it
        is the squared error of the one-hot classes. A score of labels also sets how far rare classes count.
    penalty : float, default=0.01
        The price of all the features together.
    min_features : int, default=1
        The fewest columns in the subset.
    required : column or list of columns, optional
        Columns that the subset has, by name, by position or as a boolean mask.
    excluded : column or list of columns, optional
        Columns that the subset lacks. Constant columns are excluded too, unless they are required.
    feature_groups : lists of columns, mapping, or a label for each column, optional
        Columns that go in and out together. By default each column stands alone.
    band_width : int, optional
        Makes one group of each run of this many columns.
    costs : array-like of shape (features,) or mapping, optional
        The penalty is divided among the columns in proportion to these. A column that a mapping lacks
        costs 1. By default all columns cost the same.
    class_weight : "balanced" or dict, optional
        The weight of each class in the rankings, the searches, the check and the final model. "balanced"
        gives all classes the same total weight. By default all rows count the same.

    Attributes
    ----------
    support_ : ndarray of bool, shape (features,)
        The selected columns.
    estimator_ : BlendClassifier
        The final model, fitted on the selected columns. Its `weights_` say what it consists of.
    method_ : {"lasso", "forward selection", "kernel elimination", "search"}
        The method that won the check.
    candidates_ : DataFrame
        The `method`, the mean number of `features` and the held-out `loss` of all that the check tried.
    search_score_ : float
        The winner's score in the check. It is optimistic, since the check chose by the same rows. Report the
        held-out score of `assess`.
    frequencies_ : ndarray of shape (features,)
        How often the winning method chose each feature, on the folds and on all the rows.
    stability_ : float
        Nogueira's index of their agreement: 1 for equal subsets, and near 0 for random ones.
    failures_ : int
        The number of candidates that failed, and ranked last.
    history_ : DataFrame
        A row for each generation of each search. The last search is that on all the rows.
    classes_ : ndarray
        The labels of the classes.
    domain_ : object
        The region that the training rows fill, for `is_outlier`.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if X was a DataFrame with names.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(150, 12))
    >>> y = X[:, 2] * X[:, 7] > 0
    >>> model = fs.AutoSubsetClassifier(random_state=0).fit(X, y)
    >>> model.get_support(indices=True)
    array([2, 7])
    """

    class_weight: ClassWeight = None  # a model that an earlier release saved lacks it

    def __init__(
        self,
        max_features: int | None = None,
        strategy: StrategyChoice = "ga",
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        *,
        budget: int = 240,
        cv: CVLike = 5,
        scoring: ScoringLike | None = None,
        penalty: float = 0.01,
        min_features: int = 1,
        required: ColumnsLike | None = None,
        excluded: ColumnsLike | None = None,
        feature_groups: FeatureGroups | None = None,
        band_width: int | None = None,
        costs: Costs | None = None,
        class_weight: ClassWeight = None,
    ) -> None:
        # scikit-learn reads the parameters from this signature.
        self.class_weight = class_weight
        super().__init__(
            max_features=max_features,
            strategy=strategy,
            random_state=random_state,
            n_jobs=n_jobs,
            budget=budget,
            cv=cv,
            scoring=scoring,
            penalty=penalty,
            min_features=min_features,
            required=required,
            excluded=excluded,
            feature_groups=feature_groups,
            band_width=band_width,
            costs=costs,
        )

    @classmethod
    def _base_settings(cls) -> list[str]:
        return parameter_names(AutoSubsetClassifier)

    def _blend(self) -> BlendClassifier:
        return BlendClassifier(class_weight=self.class_weight)

    @property
    def classes_(self) -> Array:
        """The labels of the classes."""
        return np.asarray(self.estimator_.classes_)

    def predict_proba(self, X: TableLike) -> Array:
        """Return the probability of each class for each row."""
        selected = self._selected(X)
        return np.asarray(self.estimator_.predict_proba(selected))


class AutoSubsetRegressor(MultiOutputMixin, RegressorMixin, AutoSubset):
    """Chooses one list of features and a regressor for them, with no model to pick.

    Three rankings propose subsets: the lasso, forward selection, and elimination under a kernel. A GA or PSO
    improves on them. Held-out rows then decide among the methods and the sizes, so that a search wins only
    where it does not fit noise. The final model is a `BlendRegressor` of the selected columns alone.

    Parameters
    ----------
    max_features : int, optional
        The most columns in the subset. By default it has at most 90, unless more are clearly better.
    strategy : str or Strategy, default="ga"
        The search algorithm: a name such as "ga" or "pso", or a strategy. Its population has 20 members,
        unless it says otherwise.
    random_state : int or generator, optional
        The seed of the folds and the searches. By default each fit draws a new one.
    n_jobs : int, optional
        The threads, by default all cores. They do not change the result.
    budget : int, default=240
        The evaluations of each search. There is one for each fold that is used, and one for all the rows.
    cv : int, splitter or iterable of splits, default=5
        The folds of the check. A number shuffles the rows, stratifies classes and keeps groups whole. Only
        the last folds are used, as many as hold 180 rows, and at most ten.
    scoring : str or callable, optional
        The score by which the check chooses, as for `cross_val_score`. By default it is the squared error.
    penalty : float, default=0.01
        The price of all the features together.
    min_features : int, default=1
        The fewest columns in the subset.
    required : column or list of columns, optional
        Columns that the subset has, by name, by position or as a boolean mask.
    excluded : column or list of columns, optional
        Columns that the subset lacks. Constant columns are excluded too, unless they are required.
    feature_groups : lists of columns, mapping, or a label for each column, optional
        Columns that go in and out together. By default each column stands alone.
    band_width : int, optional
        Makes one group of each run of this many columns.
    costs : array-like of shape (features,) or mapping, optional
        The penalty is divided among the columns in proportion to these. A column that a mapping lacks
        costs 1. By default all columns cost the same.

    Attributes
    ----------
    support_ : ndarray of bool, shape (features,)
        The selected columns.
    estimator_ : BlendRegressor
        The final model, fitted on the selected columns. Its `weights_` say what it consists of.
    method_ : {"lasso", "forward selection", "kernel elimination", "search"}
        The method that won the check.
    candidates_ : DataFrame
        The `method`, the mean number of `features` and the held-out `loss` of all that the check tried.
    search_score_ : float
        The winner's score in the check. It is optimistic, since the check chose by the same rows. Report the
        held-out score of `assess`.
    frequencies_ : ndarray of shape (features,)
        How often the winning method chose each feature, on the folds and on all the rows.
    stability_ : float
        Nogueira's index of their agreement: 1 for equal subsets, and near 0 for random ones.
    failures_ : int
        The number of candidates that failed, and ranked last.
    history_ : DataFrame
        A row for each generation of each search. The last search is that on all the rows.
    domain_ : object
        The region that the training rows fill, for `is_outlier`.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if X was a DataFrame with names.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 12))
    >>> y = X[:, 2] + np.abs(X[:, 7])
    >>> model = fs.AutoSubsetRegressor(random_state=0).fit(X, y)
    >>> model.get_support(indices=True)
    array([2, 7])
    """

    def _blend(self) -> BlendRegressor:
        return BlendRegressor()

"""A committee over the bands, the preprocessings and the model families of spectra."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.pipeline import make_pipeline
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.blas import one_blas_thread
from deap_fs._utils.checks import check_int
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.frames import as_pandas
from deap_fs._utils.seeding import seeded
from deap_fs._utils.spectral_axis import gaps_in, positions_of, ranges_of
from deap_fs._utils.threads import checked_jobs
from deap_fs._utils.typing import CVLike, Estimator, RandomStateLike, ScoringLike, TableLike, TargetLike
from deap_fs.estimators.searching import Folder, SearchingEstimator
from deap_fs.estimators.spectra.drawing import member_seeds, random_bands, rows_for_search
from deap_fs.estimators.spectra.members import (
    FittedMembers,
    SpectraMember,
    folds_for_weights,
    name_of_steps,
    weights_by_loss,
)
from deap_fs.estimators.spectra.preprocessing import SavitzkyGolay, StandardNormalVariate
from deap_fs.estimators.spectra.samples import sample_numbers
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.strategies.names import StrategyChoice
from deap_fs.models.band_process import FAMILIES
from deap_fs.problems.band_evidence import BandEvidence
from deap_fs.problems.row_preprocessing import check_transformer
from deap_fs.tracking.automatic import with_automatic_logger
from deap_fs.validation.columns import text_labelled
from deap_fs.validation.folds import group_numbers
from deap_fs.validation.scorers import Replay, Scorer
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target


def usual_preprocessings(keeps_names: bool = False) -> list[Any]:
    """Raw or SNV, with no, a first or a second derivative."""
    derivatives = [SavitzkyGolay(derivative=order) for order in (1, 2)]
    scatter = StandardNormalVariate()
    if keeps_names:
        scatter.set_output(transform="pandas")
    return [None, *derivatives, scatter, *(make_pipeline(scatter, each) for each in derivatives)]


class SpectraRegressor(MultiOutputMixin, RegressorMixin, SearchingEstimator):
    """A committee for spectra. Its members differ in their bands, their preprocessing and their model.

    Each member has a preprocessing of the whole spectrum, and one of two families: a ridge regression, or a
    Gaussian process that adds an RBF kernel to it. A short search finds the member's bands and settings by
    their marginal likelihood. The members are then weighted by their cross-validated scores.

    Parameters
    ----------
    strategy : str or Strategy, default="ga"
        The search algorithm: a name such as "ga" or "pso", or a strategy such as `GA(population_size=20)`.
    random_state : int or generator, optional
        The seed of the searches and the folds. By default each fit draws a new one.
    n_jobs : int, optional
        The threads that share the searches, by default all cores. They do not change the result.
    budget : int, default=400
        The evaluations of each search.
    n_searches : int, default=24
        The number of members for each analyte. They take the preprocessings and the families in turn.
    preprocessings : list of transformer or None, optional
        Transformers that keep the columns, where None stands for the raw spectra. The default is raw and
        SNV, each with no, a first and a second Savitzky-Golay derivative.
    cv : int, splitter or iterable of splits, default=5
        The folds on which the members are weighted. A number shuffles the rows and keeps groups whole.
    scoring : str or callable, optional
        The score by which the members are weighted, as for `cross_val_score`. The default is R².

    Attributes
    ----------
    frequencies_ : ndarray of shape (features,)
        The total weight of the members that use each column.
    support_ : ndarray of bool, shape (features,)
        The columns that carry at least half of the weight. `predict` still needs whole spectra.
    bands_ : list of (float, float)
        `support_` as ranges of the axis, or of the columns' numbers if their names are no axis.
    supports_ : ndarray of bool, shape (members, features)
        The columns of each member.
    members_ : DataFrame
        The preprocessing, the family, the weight, the score and the bands of each member.
    search_score_ : float
        The committee's score on the folds. It is optimistic, since the searches saw those rows. Use `assess`.
    committees_ : list of SpectraRegressor
        Only if y has two dimensions: the committee of each analyte. The attributes above then cover them all.
    domain_ : object
        The region that the training rows fill, for `is_outlier`.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if X was a DataFrame with names.

    Examples
    --------
    >>> X, y, _ = fs.load_tecator()
    >>> model = fs.SpectraRegressor(n_searches=4, budget=200, random_state=0).fit(X[:129], y[:129])
    >>> model.score(X[129:], y[129:]) > 0.9
    True
    >>> model.members_["family"].tolist()
    ['kernel', 'ridge', 'kernel', 'ridge']
    """

    supports_: Array
    frequencies_: Array
    support_: Array
    search_score_: float
    __metadata_request__fit = {"observers": UNUSED, "checkpoint": UNUSED, "groups": True}  # noqa: RUF012 - scikit-learn's convention

    def __init__(
        self,
        strategy: StrategyChoice = "ga",
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        *,
        budget: int = 400,
        n_searches: int = 24,
        preprocessings: Sequence[Estimator | None] | None = None,
        cv: CVLike = 5,
        scoring: ScoringLike | None = None,
    ) -> None:
        self.strategy = strategy
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.budget = budget
        self.n_searches = n_searches
        self.preprocessings = preprocessings
        self.cv = cv
        self.scoring = scoring

    def fit(
        self,
        X: TableLike,
        y: TargetLike,
        *,
        groups: TargetLike | None = None,
        observers: Iterable[Observer] = (),
        checkpoint: Folder = None,
    ) -> Self:
        """Run the searches, and fit and weigh the members.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, features)
            A spectrum in each row, with its columns in the order of the axis.
        y : array-like of shape (rows,) or (rows, analytes)
            The target. Each analyte gets a committee of its own.
        groups : array-like of shape (rows,), optional
            Rows of one group stay on one side of every fold.
        observers : iterable of callable, optional
            Each is called with every generation of every search.
        checkpoint : path, optional
            A folder in which the searches are kept, and from which an interrupted fit goes on.

        Returns
        -------
        self
        """
        for name in ("committees_", "_members", "domain_"):
            self.__dict__.pop(name, None)
        spectra, targets = validate_data(
            self,
            text_labelled(as_pandas(X)),
            y,
            dtype=np.float64,
            multi_output=True,
            y_numeric=True,
            ensure_min_samples=2,
        )
        checked_jobs(self.n_jobs)
        seed = self._seed(checkpoint)
        observers = with_automatic_logger(list(observers))
        fit = partial(
            SpectraRegressor._fit_analyte,
            X=np.array(spectra, order="C"),
            groups=group_numbers(groups, len(spectra)),
            cv=list(self.cv) if isinstance(self.cv, Iterator) else self.cv,
            seed=seed,
            observers=observers,
            checkpoint=checkpoint,
        )
        with one_blas_thread(), self._under_parent_run(observers, seed, checkpoint):
            if targets.ndim == 1:
                fit(self, y=targets.astype(float), analyte=0)
            else:
                columns = enumerate(targets.T.astype(float, order="C"))
                self._join([fit(copy(self), y=column, analyte=analyte) for analyte, column in columns])
        self._record_domain(X, groups)
        return self

    def _needed_mask(self) -> Array:
        return np.ones(self.n_features_in_, dtype=bool)

    def _join(self, committees: list["SpectraRegressor"]) -> None:
        self.committees_ = committees
        self.supports_ = np.vstack([each.supports_ for each in committees])
        self.frequencies_ = np.mean([each.frequencies_ for each in committees], axis=0)
        self.support_ = np.any([each.support_ for each in committees], axis=0)
        self.search_score_ = float(np.mean([each.search_score_ for each in committees]))

    def _fit_analyte(
        self,
        X: Array,
        y: Array,
        groups: Array | None,
        cv: Any,
        seed: int,
        analyte: int,
        observers: list[Observer],
        checkpoint: Folder,
    ) -> Self:
        limits.check_magnitudes("y", y[:, None])
        target = Target.of(self, y, len(y))
        samples = sample_numbers(X, y, groups)
        folds = folds_for_weights(cv, X, target, groups, samples, seed)
        scorer = Scoring(self, self.scoring, target, folds).scorer
        preprocessings, names = self._checked_preprocessings(seed)
        fitted = FittedMembers(preprocessings, names, X, y)

        members = []
        count = check_int("n_searches", self.n_searches)
        kinds = list(product(range(len(preprocessings)), FAMILIES))
        for number, own_seed in enumerate(member_seeds(seed, count, len(kinds))):
            preprocessing, family = kinds[own_seed % len(kinds)]
            rng = np.random.default_rng(own_seed)
            rows = rows_for_search(samples, rng)
            labels = {
                "preprocessing": name_of_steps(preprocessings[preprocessing]),
                "scoring": scorer.name,
                "data_fingerprint": fingerprint(X[rows], y[rows]),
            }
            spectra = fitted.preprocessed(preprocessing, X[rows])
            problem = BandEvidence(
                spectra, y[rows], random_bands(X.shape[1], rng), family, labels, self.n_jobs
            )
            result = self._run(problem, own_seed, observers, checkpoint, analyte * count + number)
            members.append(SpectraMember(preprocessing, problem.process(result.best), own_seed))

        answers = []
        for train, test in folds:
            part = FittedMembers(preprocessings, names, X[train], y[train])
            answers.append(part.fit(members, samples[train]).predict(X[test]))
        self._weigh(scorer, np.hstack(answers), y[folds.rows])
        self._members = fitted.fit(members, samples)
        self.supports_ = np.array([member.process.scales > 0 for member in members])
        self.frequencies_ = (self._weights @ self.supports_).round(12)
        self.support_ = self.frequencies_ >= min(0.5, self.frequencies_.max() or 1.0)
        return self

    def _weigh(self, scorer: Scorer, answers: Array, y: Array) -> None:
        score = partial(scorer.call, Replay("predict", None))
        self._scores = np.array([score(each, y) for each in answers], dtype=float)
        self._weights = weights_by_loss(score(y, y) - self._scores)
        self.search_score_ = float(score(self._weights @ answers, y))

    def _checked_preprocessings(self, seed: int) -> tuple[list[Any], Array | None]:
        """The transformers, and the names of the columns if they need those."""
        given = self.preprocessings
        if given is None and len(gaps_in(positions_of(self._names, self.n_features_in_))):
            return usual_preprocessings(keeps_names=True), self._names
        if given is None:
            return usual_preprocessings(), None
        if not isinstance(given, list | tuple) or not given:
            raise ValueError(f"preprocessings must be a list of transformers or None, not {given!r}.")
        for each in given:
            if each is not None:
                check_transformer(each)
        return [None if each is None else seeded(each, seed) for each in given], self._names

    @property
    def _names(self) -> Array | None:
        return getattr(self, "feature_names_in_", None)

    def predict(self, X: TableLike) -> Array:
        """The weighted mean of the members' predictions, in the shape that y had."""
        check_is_fitted(self)
        X = self._full_width(as_pandas(X))
        spectra = validate_data(self, text_labelled(X), dtype=np.float64, reset=False)
        with one_blas_thread():
            if hasattr(self, "committees_"):
                return np.column_stack([each._predict(spectra) for each in self.committees_])
            return self._predict(spectra)

    def _predict(self, spectra: Array) -> Array:
        return np.asarray(self._weights @ self._members.predict(spectra))

    @property
    def bands_(self) -> list[tuple[float, float]]:
        """`support_` as ranges of the axis."""
        check_is_fitted(self)
        return self._ranges(self.support_)

    def _ranges(self, support: Array) -> list[tuple[float, float]]:
        return ranges_of(support, positions_of(self._names, len(support)))

    @property
    def members_(self) -> pd.DataFrame:
        """A row for each member."""
        check_is_fitted(self)
        if hasattr(self, "committees_"):
            tables = [each.members_.assign(analyte=number) for number, each in enumerate(self.committees_)]
            return pd.concat(tables, ignore_index=True)
        fitted = self._members
        return pd.DataFrame(
            {
                "preprocessing": [
                    name_of_steps(fitted.preprocessings[each.preprocessing]) for each in fitted.members
                ],
                "family": [each.process.family for each in fitted.members],
                "weight": self._weights,
                "score": self._scores,
                "bands": list(map(self._ranges, self.supports_)),
            }
        )

"""Makes the task of any setting of the searched parameters, and refuses bad ones before the search."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, NamedTuple, Self, TypeAlias

from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from deap_fs._utils.private_names import check_parameter
from deap_fs._utils.seeding import seeded
from deap_fs.problems.param_genes import ParamGene
from deap_fs.problems.row_preprocessing import MOST_KEPT_CELLS, RowPreprocessing, check_transformer
from deap_fs.problems.task import Task
from deap_fs.validation.routing import is_metadata, search_arguments
from deap_fs.validation.scorers import Scorer, final_step
from deap_fs.validation.scoring import Scoring

#: The code of each gene, in the order of the genes.
Codes: TypeAlias = Sequence[float]

_PREPROCESSING = "preprocessing"
_MOST_KEPT = 256


def with_first_model(estimator: Any, params: Any) -> Any:
    """`estimator`, with the first option in place of a last step that is only a placeholder."""
    if not isinstance(estimator, Pipeline) or not isinstance(params, Mapping):
        return estimator
    name, step = estimator.steps[-1]
    if hasattr(step, "fit") or name not in params:
        return estimator
    return clone(estimator).set_params(**{name: clone(params[name][0])})


def estimators_among(genes: list[ParamGene]) -> list[Any]:
    options = [option for gene in genes for option in gene.options()]
    return [option for option in options if hasattr(option, "get_params") and not isinstance(option, type)]


def may_name_columns(genes: list[ParamGene]) -> bool:
    return any(_is_collection(option) for gene in genes for option in gene.options())


def _is_collection(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)


class Parts(NamedTuple):
    """What one setting of the genes makes."""

    estimator: Any
    preprocessing: Any
    #: For each gene that has an effect, by position, the object whose parameter it is.
    owners: dict[int, Any]


class ParamTasks:
    """`task` is on the raw rows. `scoring` and `preprocessing` are as the user gave them."""

    def __init__(
        self, task: Task, genes: list[ParamGene], scoring: Any, preprocessing: Any, seed: int
    ) -> None:
        self.task = task
        self.genes = genes
        self._scoring = scoring
        self._preprocessing = preprocessing
        self._seed = seed
        #: The genes that belong to the preprocessing. A pipeline's own step of that name has the first claim.
        self._of_rows = [place for place, gene in enumerate(genes) if _first_name(gene) == _PREPROCESSING]
        if self._of_rows and _PREPROCESSING in task.estimator.get_params():
            if preprocessing is not None:
                raise ValueError(
                    'In params, "preprocessing" could mean the argument or the step of the estimator. '
                    "Give the step another name."
                )
            self._of_rows = []
        #: The genes that choose a whole step, and so decide which other parameters there are.
        self.step_genes = [place for place, gene in enumerate(genes) if self._chooses_step(gene)]
        self.lowest = tuple(gene.probes[0] for gene in genes)
        #: So many tables, or layouts of one, are kept at a time.
        self.capacity = min(max(MOST_KEPT_CELLS // (4 * task.columns.numbers.size or 1), 4), _MOST_KEPT)
        self._preprocessings: dict[Codes, RowPreprocessing] = {}
        self._preprocessed: dict[Codes, Task] = {}

    def _chooses_step(self, gene: ParamGene) -> bool:
        given = self.task.estimator.get_params().get(gene.name)
        return gene.name == _PREPROCESSING or hasattr(given, "fit") or bool(estimators_among([gene]))

    def with_task(self, task: Task, seed: int) -> Self:
        """A copy for other folds, which shares the preprocessed tables."""
        tasks = copy(self)
        tasks.task = replace(task, columns=self.task.columns, preprocessing=None, fold_tables=None)
        tasks._seed = seed
        tasks._preprocessed = {}
        if self._is_preprocessing_random():
            tasks._preprocessings = {}
        return tasks

    def _is_preprocessing_random(self) -> bool:
        options = [self._preprocessing, *estimators_among([self.genes[place] for place in self._of_rows])]
        names = [name for option in options if option is not None for name in option.get_params()]
        return any(name.endswith("random_state") for name in names)

    def parts_of(self, codes: Codes) -> Parts:
        estimator = clone(self.task.estimator)
        preprocessing = clone(self._preprocessing, safe=False)
        owners = {}
        for place, (gene, code) in enumerate(zip(self.genes, codes, strict=True)):
            value = clone(gene.value(code), safe=False)
            if place not in self._of_rows:
                owner = _set(estimator, gene.name, value)
            elif gene.name == _PREPROCESSING:
                preprocessing = value
                owner = self
            else:
                owner = _set(preprocessing, gene.name.partition("__")[2], value)
            if owner is not None:
                owners[place] = owner
        return Parts(estimator, preprocessing, owners)

    def settings_of(self, codes: Codes) -> dict[str, Any]:
        """The values by name, without those of a step that was not chosen."""
        places = self.parts_of(codes).owners
        return {self.genes[at].name: clone(self.genes[at].value(codes[at]), safe=False) for at in places}

    def task_of(self, codes: Codes) -> Task:
        parts = self.parts_of(codes)
        task = self._behind_preprocessing(parts, codes)
        estimator = seeded(parts.estimator, self._seed)
        fit_params = task.fit_params
        if self.step_genes:  # one model takes weights or groups, and another does not
            others = {name: each for name, each in fit_params.items() if not is_metadata(name)}
            fit_params = others | search_arguments(estimator, task.target.weights, task.folds.groups)
        return replace(task, estimator=estimator, scoring=self._scoring_of(estimator), fit_params=fit_params)

    def _scoring_of(self, estimator: Any) -> Scoring:
        """One model may answer a scorer with probabilities, and another with margins."""
        task = self.task
        scorer = Scorer.of(estimator, self._scoring, task.target.classes)
        if (scorer.name, scorer.method) == (task.scoring.name, task.scoring.scorer.method):
            return task.scoring
        return Scoring(estimator, self._scoring, task.target, task.folds, task.scoring.pooled)

    def _behind_preprocessing(self, parts: Parts, codes: Codes) -> Task:
        if parts.preprocessing is None:
            return self.task
        key = tuple(codes[place] for place in self._of_rows if place in parts.owners)
        task = self._preprocessed.get(key)
        if task is None:
            rows = self._preprocessings.get(key)
            if rows is None:
                check_transformer(parts.preprocessing)
                transformer = seeded(parts.preprocessing, self._seed)
                rows = RowPreprocessing(transformer, self.task.columns, self.task.target.y)
                keep(self._preprocessings, key, rows, self.capacity)
            task = self.task.behind(rows)
            keep(self._preprocessed, key, task, self.capacity)
        return task

    def step_choices(self) -> Iterator[Codes]:
        """The lowest codes, and the same with each other option of one step."""
        yield self.lowest
        for place in self.step_genes:
            for code in self.genes[place].probes[1:]:
                yield with_code(self.lowest, place, code)

    def variants(self) -> list[Task]:
        """A task for each choice of a step, and for each value that may refer to columns."""
        settings = list(self.step_choices())
        for place, gene in enumerate(self.genes):
            if may_name_columns([gene]):
                settings += [with_code(self.lowest, place, code) for code in gene.probes]
        tasks = []
        for codes in settings:
            with suppress(ValueError):  # `check` has found another setting of its preprocessing that works
                tasks.append(self.task_of(codes))
        return tasks or [self.task]

    def check(self) -> None:
        """Raise `ValueError` for a name that nothing has, or a value that its owner does not take."""
        unknown = set(range(len(self.genes)))
        known = {_PREPROCESSING}
        for codes in self.step_choices():
            parts = self.parts_of(codes)
            known.update(parts.estimator.get_params())
            if parts.preprocessing is not None:
                check_transformer(parts.preprocessing)
                known.update(f"{_PREPROCESSING}__{name}" for name in parts.preprocessing.get_params())
            unknown -= parts.owners.keys()
            for place, owner in parts.owners.items():
                _check_values(self.genes[place], owner)
            self._check_model(parts.estimator)
            self._check_preprocessing(codes, [place for place in self._of_rows if place in parts.owners])
        if unknown:
            raise _unknown_name(self.genes[min(unknown)].name, sorted(known))

    def _check_model(self, estimator: Any) -> None:
        given = self.task.estimator
        if (is_classifier(estimator), is_regressor(estimator)) != (is_classifier(given), is_regressor(given)):
            raise ValueError(
                f"params has {final_step(estimator)} in place of {final_step(given)}, but the models must be "
                "all classifiers or all regressors."
            )
        if self._scoring_of(estimator).name != self.task.scoring.name:
            raise ValueError("The models in params have different scores of their own. Give `scoring`.")

    def _check_preprocessing(self, codes: Codes, places: list[int]) -> None:
        """Only a fit tells. A value may clash with another gene's, so it is tried with both their ends."""
        nested = [place for place in places if place not in self.step_genes]
        highest = codes
        for place in nested:
            highest = with_code(highest, place, self.genes[place].probes[-1])
        trials = [(place, code) for place in nested for code in self.genes[place].probes]
        for place, code in trials or [(0, codes[0])]:
            try:
                self.task_of(with_code(codes, place, code))
            except ValueError:
                self.task_of(with_code(highest, place, code))


def with_code(codes: Codes, place: int, code: float) -> Codes:
    return (*codes[:place], code, *codes[place + 1 :])


def keep(store: dict[Codes, Any], key: Codes, value: Any, capacity: int) -> None:
    """Put a value in a store of bounded size, which threads may share."""
    if len(store) >= capacity:
        store.clear()
    store[key] = value


def _first_name(gene: ParamGene) -> str:
    return gene.name.partition("__")[0]


def _set(estimator: Any, name: str, value: Any) -> Any:
    """Set a nested parameter, and return the object that has it; None if there is no such parameter."""
    if not hasattr(estimator, "get_params"):
        return None
    params = estimator.get_params()
    if name not in params:
        return None
    estimator.set_params(**{name: value})
    return params.get(name.rpartition("__")[0], estimator)


def _check_values(gene: ParamGene, owner: Any) -> None:
    name = gene.name.rpartition("__")[2]
    for value in gene.options():
        if isinstance(owner, Pipeline) and name in owner.named_steps:
            if not _can_be_step(value, is_last=name == owner.steps[-1][0]):
                raise ValueError(f"params[{gene.name!r}] chooses a step, but {value!r} cannot be that step.")
            continue
        try:
            check_parameter(owner, name, value)
        except ValueError as error:
            raise ValueError(f"params[{gene.name!r}] has a value that is not allowed. {error}") from error


def _can_be_step(value: Any, is_last: bool) -> bool:
    if value is None or isinstance(value, str):
        return value in (None, "passthrough") and not is_last
    return not isinstance(value, type) and hasattr(value, "fit" if is_last else "transform")


def _unknown_name(name: str, known: list[str]) -> ValueError:
    last = name.rpartition("__")[2]
    close = [each for each in known if each.rpartition("__")[2] == last] or get_close_matches(name, known)
    advice = f"The names are: {', '.join(known)}."
    if close:
        advice = f"Did you mean {' or '.join(map(repr, close))}?"
    return ValueError(f"params has {name!r}, which is no parameter of the estimator. {advice}")

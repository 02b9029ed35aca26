"""The sentences of a methods paragraph that describe the model and its search, for each kind of estimator."""

from typing import Any

from deap_fs._utils.text import counted, in_words
from deap_fs.estimators.committee import MEMBER_SIZE
from deap_fs.studies.core.kinds import AUTOMATIC, SPECTRA
from deap_fs.studies.core.study import Study
from deap_fs.studies.pages.words import score_name

_STRATEGIES = {
    "GA": "a genetic algorithm",
    "PSO": "particle swarm optimisation",
    "DE": "differential evolution",
    "CMAES": "CMA-ES",
    "NSGA2": "NSGA-II",
    "CompetitiveSwarm": "a competitive swarm optimiser",
    "RandomSearch": "random search",
    "ForwardSelection": "forward selection",
    "TopRanked": "a scan along a ranking of the features",
}
_STEPS = {
    "OneHotText": "one-hot encoding of text",
    "QuantileBins": "binning by quantiles",
    "SimpleImputer": "imputation of missing values",
    "StandardScaler": "standardisation",
}
#: These propose their candidates in batches, which are no population.
_WITHOUT_POPULATION = ("RandomSearch", "ForwardSelection", "TopRanked")
_MOST_NAMED = 10


def search_sentences(study: Study) -> list[str]:
    design = study.facts.get("design")
    if design is None:  # an earlier release stored the study
        model = study.facts.get("model")
        return [f"The model was {model}." if model else "", *_effort(study)]
    settings = dict(design["estimator_settings"])
    if "backpropagation" in study.baselines:
        sentences = _network(design, settings)
    elif study.facts["fitness"] == SPECTRA.own_fitness:
        sentences = _spectra(design, settings)
    elif study.facts["fitness"] == AUTOMATIC.own_fitness:
        sentences = _automatic(study, design)
    else:
        sentences = _subset(study, design, settings)
    if design["preprocessing"]:
        steps = in_words(_STEPS.get(name, name) for name in design["preprocessing"])
        sentences.append(f"The preprocessing ({steps}) was fitted on training rows only.")
    if settings.pop("class_weight", None) == "balanced":
        sentences.append("The classes were weighted inversely to their sizes.")
    elif weights := design["estimator_settings"].get("class_weight"):
        sentences.append(f"The weights of the classes were {weights}.")
    for name in ("backend", "search_rows"):  # the first changes no result, and `_effort` has the other
        settings.pop(name, None)
    if settings:
        sentences.append(f"Further settings were {_listed(settings)}.")
    return sentences + _constraints(design["constraints"]) + _effort(study)


# Each of the next functions takes out of `settings` those that it describes.


def _subset(study: Study, design: dict[str, Any], settings: dict[str, Any]) -> list[str]:
    model = design["model"]
    own = dict(design["model_settings"])
    is_balanced = own.get("class_weight") == "balanced"
    has_equal_priors = isinstance(own.get("priors"), list) and len(set(own["priors"])) == 1
    if is_balanced:
        settings["class_weight"] = own.pop("class_weight")
    if has_equal_priors:
        del own["priors"]
    if own:
        model += f" ({_listed(own)})"
    if has_equal_priors:
        model += " with equal prior probabilities of the classes"
    score = score_name(study.facts["search_scoring"])
    if design["inner_folds"]:
        score += f" in {_inner_validation(design)}"
    sentences = [
        f"Features were selected by {_strategy(design)}, for the model {model}.",
        f"The fitness of a subset was its {score}{_penalty(design)}.",
    ]
    settings.pop("n_searches", None)
    searches = design["searches"]
    if "Committee" in design["estimator"]:
        sentences.append(
            f"The predictions were averaged over a committee of {counted(searches, 'such model')}, "
            "each from a search of its own."
        )
        if _has_usual_limit(study, design):
            sentences.append(f"A member had at most {MEMBER_SIZE} features or bands.")
    elif searches > 1:
        sentences.append(f"The features that {searches} independent searches agreed on were kept.")
    if tuned := settings.pop("params", None):
        sentences.append(f"The search also chose {in_words(name for name, _ in tuned)}.")
    if transformer := settings.pop("preprocessing", None):
        sentences.append(f"Whole rows were transformed by {transformer} before the selection.")
    return sentences


def _has_usual_limit(study: Study, design: dict[str, Any]) -> bool:
    """Whether a committee's `max_features="auto"` limited its members."""
    settings = study.facts.get("settings", {})
    is_automatic = any(name.endswith("max_features") and value == "auto" for name, value in settings.items())
    is_lifted = design["constraints"].keys() & {"min_features", "required", "feature_groups"}
    return is_automatic and not is_lifted and design["features"] > MEMBER_SIZE


def _automatic(study: Study, design: dict[str, Any]) -> list[str]:
    linear = "logistic" if study.appraisal["class_counts"] else "ridge"
    preprocessing = "The features were standardised on the training samples."
    if design["incomplete_features"]:
        preprocessing += (
            " A missing number was replaced by the training mean, and a feature with several missing"
            " values also got an indicator of them."
        )
    return [
        preprocessing,
        "Candidate subsets were proposed by three rankings (forward selection, the lasso and elimination "
        f"under a kernel), and by {_strategy(design)}.",
        f"The search maximised the left-out R² of a kernel ridge regression{_penalty(design)}.",
        "Inner validation folds decided among these methods and among the sizes of the subset.",
        f"The model on the selected features was a weighted mean of {linear} regression and of nonlinear "
        "models, such as kernel ridge regression, with weights chosen on left-out rows.",
    ]


def _spectra(design: dict[str, Any], settings: dict[str, Any]) -> list[str]:
    targets = len(design["targets"])
    members = design["searches"] // targets
    settings.pop("n_searches", None)
    offered = "raw or SNV-scaled spectra, with no, a first or a second Savitzky-Golay derivative"
    if own := settings.pop("preprocessings", None):
        offered = in_words(name or "raw spectra" for name in own)
    return [
        f"The model{' for each target' if targets > 1 else ''} was a committee of "
        f"{counted(members, 'member')}, each a ridge regression or a Gaussian process with an RBF kernel.",
        f"Each member had one of these preprocessings: {offered}.",
        f"Each member's bands and settings were chosen by {_strategy(design)}, which maximised the marginal "
        "likelihood.",
        f"The members were weighted by their scores in {_inner_validation(design)}.",
    ]


def _network(design: dict[str, Any], settings: dict[str, Any]) -> list[str]:
    hidden = design["layer_sizes"][1:-1]
    layers = "no hidden layer"
    activation = settings.pop("activation", "tanh")
    if hidden:
        layers = f"{counted(len(hidden), 'hidden layer')} of {in_words(hidden)} {activation} units"
    evolved = "Its weights"
    is_solved = settings.pop("readout", None) == "solve"
    if is_solved:
        evolved = "Its hidden weights"
    if settings.pop("select_features", False):
        evolved += " and its choice of inputs"
    decay = "a weight decay that was set from the training rows"
    if design["penalty"] != "auto":
        decay = f"a weight decay of {design['penalty']:g}" if design["penalty"] else "no weight decay"
    sentences = [
        f"The model was a feed-forward network with {layers}.",
        f"{evolved} were found by {_strategy(design)}, with {decay}.",
    ]
    if is_solved:
        sentences.append("The output layer was solved by ridge regression for each candidate.")
    if settings.pop("polish", False):
        sentences.append("The evolved weights were then refined by L-BFGS.")
    for name in ("hidden_layer_sizes", "shuffle"):
        settings.pop(name, None)
    return sentences


def _inner_validation(design: dict[str, Any]) -> str:
    folds = design["inner_folds"]
    groups = design["groups"]
    # Training rows with fewer groups than folds get fewer folds.
    if not folds or (groups and groups < 2 * folds):
        return "an inner cross-validation"
    return f"an inner {folds}-fold cross-validation"


def _strategy(design: dict[str, Any]) -> str:
    name = design["strategy"]
    strategy = _STRATEGIES.get(name, f"the strategy {name}")
    if design["population"] and name not in _WITHOUT_POPULATION:
        strategy += f" with a population of {design['population']}"
    return strategy


def _penalty(design: dict[str, Any]) -> str:
    penalty = design["penalty"]
    if not penalty:
        return ""
    if isinstance(penalty, str):
        return f", minus the penalty {penalty}"
    if "costs" in design["constraints"]:
        return f", with a penalty of {penalty:g} that was divided among the features by their costs"
    return f", with a penalty of {penalty:g} for using all the features and proportionally less for fewer"


def _constraints(constraints: dict[str, Any]) -> list[str]:
    sentences = []
    if isinstance(most := constraints.get("max_features"), int):
        sentences.append(f"A subset had at most {counted(most, 'feature')}.")
    if least := constraints.get("min_features"):
        sentences.append(f"A subset had at least {counted(least, 'feature')}.")
    for name, outcome in (("required", "always included"), ("excluded", "excluded")):
        if columns := constraints.get(name):
            sentences.append(f"{_columns(columns)} {outcome}.")
    if width := constraints.get("band_width"):
        sentences.append(f"Bands of {width} neighbouring features were chosen as a whole.")
    if "feature_groups" in constraints:
        sentences.append("Given groups of features were chosen as a whole.")
    return sentences


def _columns(columns: Any) -> str:
    """The subject of a sentence. A mask has no names, and of a long array only a fingerprint is kept."""
    if not isinstance(columns, list):
        columns = [columns]
    if not all(isinstance(name, str) and not name.startswith("array ") for name in columns):
        return "Some given features were"
    if len(columns) == 1:
        return f"The feature {columns[0]} was"
    return f"The features {in_words(columns, _MOST_NAMED)} were"


def _effort(study: Study) -> list[str]:
    """What the searches really spent, which is less than the budget if one runs out of candidates."""
    spent = study.curves.groupby(["fit", "search"])["evaluations"].max()
    if spent.empty:
        return []
    amounts = " to ".join(dict.fromkeys(f"{int(each):,}" for each in (spent.min(), spent.max())))
    sentences = [f"The budget of each search was {amounts} evaluations."]
    budget = study.facts.get("design", {}).get("budget") or 0
    if spent.max() < budget:
        sentences = [f"Each search used {amounts} of its budget of {budget:,} evaluations."]
    if rows := study.facts.get("search_rows"):
        sentences.append(f"Each search ran on a sample of about {rows:,} of its training rows.")
    return sentences


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())

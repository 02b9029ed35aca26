"""The methods of an assessment as one paragraph for a paper. It says only what the stored facts show."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs._utils.text import counted, in_words
from deap_fs.studies.assessment.report.search_methods import search_sentences
from deap_fs.studies.core.study import Study
from deap_fs.studies.pages.words import score_name

_MOST_CLASSES_NAMED = 8
_LIBRARIES = {"python": "Python", "deap": "DEAP", "scikit-learn": "scikit-learn", "numpy": "NumPy"}


def methods_of(study: Study, predictions: pd.DataFrame | None) -> str:
    sentences = [
        *_sample(study),
        *search_sentences(study),
        *_validation(study, predictions),
        *_baselines(study),
        *_final_model(study.facts),
        *_figures(study.facts),
        *_statistics(study),
        *_software(study.facts),
    ]
    return " ".join(filter(None, sentences))


def _sample(study: Study) -> list[str]:
    design = study.facts.get("design")
    rows = study.appraisal.get("rows")
    if rows is None:
        return []
    size = f"{rows:,} samples"
    target = "The target"
    if design:
        if design["groups"]:
            size += f" in {design['groups']:,} groups"
        size += f", with {design['features']:,} feature{'s' * (design['features'] > 1)}"
        if design["targets"] not in (["y"], ["target"]):
            target += f", {in_words(design['targets'])},"
    sentences = [f"The data had {size}."]
    sentences += _from_the_file(study.facts.get("file", {}), bool(design and design["groups"]))
    if design and design["incomplete_features"]:
        sentences.append(f"Values were missing in {counted(design['incomplete_features'], 'feature')}.")
    if counts := study.appraisal["class_counts"]:
        sentences.append(f"{target} had {_classes(counts)}.")
    elif design and len(design["targets"]) > 1:
        sentences.append(f"The targets were {in_words(design['targets'])}.")
    elif design and study.facts["figures"]:
        sentences.append(f"{target} was continuous.")
    if study.facts.get("positive") is not None:
        sentences.append(f"The positive class was {str(study.facts['positive'])!r}.")
    if design and design["is_weighted"]:
        sentences.append("The samples had weights in the held-out scores, and in every fit that takes them.")
    return sentences


def _from_the_file(known: dict[str, Any], has_groups: bool) -> list[str]:
    """What only a command knows, since it has read the table."""
    sentences = []
    if has_groups and known.get("group"):
        part = "part of " if known["group_pattern"] else ""
        sentences.append(f"The samples with the same {part}{known['group']} were in one group.")
    elif has_groups and known:
        sentences.append("The groups held samples that the table showed to be replicates or simultaneous.")
    if count := known.get("rows_without_target"):
        sentences.append(f"This excludes {counted(count, 'sample')} without a value of the target.")
    return sentences


def _classes(counts: dict[str, int]) -> str:
    if len(counts) <= _MOST_CLASSES_NAMED:
        sizes = in_words(f"{name!r} (n = {count:,})" for name, count in counts.items())
        noun = "classes" if len(counts) > 1 else "class"
        return f"{len(counts)} {noun}: {sizes}"
    ends = dict.fromkeys(f"{end:,}" for end in (min(counts.values()), max(counts.values())))
    return f"{len(counts):,} classes of {' to '.join(ends)} samples each"


def _validation(study: Study, predictions: pd.DataFrame | None) -> list[str]:
    folds = len(study.table)
    design = study.facts.get("design", {})
    count = f"{folds:,}"
    if study.validation != "ordered" and _is_stratified(study, predictions):
        count += " stratified"
    scheme = f"nested cross-validation with {count} outer folds"
    if folds == 1:
        scheme = "one split into training and held-out samples"
    elif design.get("layer_sizes"):  # a network is fitted without inner folds
        scheme = f"cross-validation with {count} folds"
    if design.get("repeats", 1) > 1:
        scheme += f", in which a sample was held out up to {design['repeats']} times"
    sentences = [
        f"Performance was estimated by {scheme}.",
        "The whole procedure, including the search, was run on the training samples of each split.",
    ]
    if study.validation == "ordered":
        sentences.append("Each split trained on earlier samples and tested on later ones.")
    elif study.validation == "grouped":
        sentences.append("The samples of one group stayed on one side of every split.")
    if predictions is not None and (tested := len(predictions)) < design["rows"]:
        sentences.append(f"In all, {tested:,} samples were held out and predicted.")
    how = "over the pooled held-out predictions"
    if not study.facts["pooled"]:
        how = "in each held-out fold and then averaged" if folds > 1 else "on the held-out samples"
    sentences.append(f"The score was the {score_name(study.scoring)}, computed {how}.")
    if failed := int(study.table["status"].ne("finished").sum()):
        sentences.append(f"The fit failed in {failed} of the {folds} splits.")
    return sentences


def _is_stratified(study: Study, predictions: pd.DataFrame | None) -> bool:
    """Whether every class is spread over the folds as evenly as can be."""
    if predictions is None or not study.appraisal["class_counts"]:
        return False
    counts = pd.crosstab(predictions["fold"], predictions["observed"]).to_numpy()
    return bool(np.ptp(counts, axis=0).max() <= 1 and counts.max(axis=1).min() > 1)


def _baselines(study: Study) -> list[str]:
    plain = study.facts.get("plain_models") or {}
    lasso = "L1-penalised logistic regression" if study.appraisal.get("class_counts") else "the lasso"
    names = {
        "all_features": f"{plain.get('all_features', 'the same model')} on all the features",
        "filter": f"{plain.get('filter', 'the same model')} after a tuned univariate filter",
        "required": "a model on the required features alone",
        "backpropagation": "a network with the same hidden layers trained by backpropagation (L-BFGS)",
        "linear": "a linear model",
        "lasso": f"{lasso} with a tuned penalty",
    }
    scored = [names[name] for name, score in study.baselines.items() if np.isfinite(score)]
    if np.isfinite(study.chance_score):
        scored.append("chance (the best score that needs no features)")
    if not scored:
        return []
    return [f"These baselines had the same splits: {'; '.join(scored)}."]


def _final_model(facts: dict[str, Any]) -> list[str]:
    sentences = []
    if "selected" in facts or "test" in facts:
        sentences.append("The final model was fitted on all of these samples in the same way.")
    if facts.get("method"):
        sentences.append(f"Its inner validation chose this method: {facts['method']}.")
    if test := facts.get("test"):
        size = f"{test['appraisal']['rows']:,} samples"
        if test["groups"]:
            size += f" in {counted(test['groups'], 'group')}"
        sentences.append(f"It and the baselines were scored once on an external test set of {size}.")
        if present := {name: count for name, count in test["appraisal"]["class_counts"].items() if count}:
            sentences.append(f"The test set had {_classes(present)}.")
        sentences += test["cautions"]
    return sentences


def _figures(facts: dict[str, Any]) -> list[str]:
    names = {figure["figure"] for figure in facts.get("figures", [])}
    if "rpd" in names:
        return [
            "RMSE, bias (the mean of predicted minus measured values), slope (of predicted on measured "
            "values), RPD (the standard deviation of the measured values over the RMSE) and R² were computed "
            "from the pooled predictions."
        ]
    sentences = []
    if "sensitivity" in names:
        sentences.append("Sensitivity and specificity were computed from the pooled predictions.")
    if "auc" in names and facts["pools_auc"]:
        sentences.append("So was the area under the ROC curve (AUC).")
    elif "auc" in names:
        sentences.append("The area under the ROC curve (AUC) was averaged over the held-out folds.")
    if sentences and len(facts["appraisal"]["class_counts"]) > 2:
        sentences.append("For these figures, each class was set against all the others.")
    return sentences


def _statistics(study: Study) -> list[str]:
    sentences = []
    if study.validation and np.isfinite(study.appraisal["interval"]).all():
        units = {"grouped": "groups", "ordered": "blocks of consecutive samples"}.get(study.validation)
        interval = f"from a jackknife over {units or 'samples'}"
        if len(study.table) > 1:
            interval = (
                "the wider of two: one from the spread of the folds, corrected for their overlap (Nadeau and "
                f"Bengio 2003), and one {interval}"
            )
        sentences.append(f"A held-out 95% confidence interval was {interval}.")
        if "test" in study.facts:
            sentences.append("On the test set, it came from a jackknife alone.")
        if study.appraisal["class_counts"] and study.facts.get("figures"):
            sentences.append(
                "The interval of a proportion was at least as wide as the Clopper-Pearson interval."
            )
    if np.isfinite(study.facts["stability"]):
        sentences.append(
            "The stability of the selection was measured by the index of Nogueira, Sechidis and Brown (2018)."
        )
    if count := len(study.facts["permutation_scores"]):
        sentences.append(
            f"A permutation test repeated the validation with {counted(count, 'shuffled target')}."
        )
    return sentences


def _software(facts: dict[str, Any]) -> list[str]:
    sentences = []
    if versions := facts.get("versions"):
        libraries = in_words(f"{name} {versions[key]}" for key, name in _LIBRARIES.items() if key in versions)
        sentences.append(f"The analysis used deap_fs {versions['deap_fs']} with {libraries}.")
    seed = facts.get("settings", {}).get("random_state")
    if seed is not None:
        sentences.append(f"The random seed was {seed}.")
    return sentences

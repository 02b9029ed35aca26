"""The held-out score of each output alone, such as each analyte of a spectrum."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from deap_fs.studies.core.appraisal import Tested, appraise
from deap_fs.studies.core.data import StudyData


def appraisals_by_output(
    data: StudyData, names: list[str], own: Tested, baselines: dict[str, Tested]
) -> dict[str, dict[str, Any]]:
    """By their `names`. It is empty for one output, and for a user's metric, which may need them all."""
    scoring = own.estimate.scoring
    if data.target.classes is not None or scoring.width == 1 or not isinstance(data.scoring, str):
        return {}
    appraisals = {}
    for output, name in enumerate(names):
        single = _with_output(data, output)
        rivals = {rival: _tested_on(single, each, output) for rival, each in baselines.items()}
        appraisals[name] = appraise(single, _tested_on(single, own, output), rivals)
    return appraisals


def _with_output(data: StudyData, output: int) -> StudyData:
    target = data.target
    assert target.values is not None
    single = copy(data)
    single.target = replace(target, y=target.y[:, output], values=target.values[:, [output]])
    return single


def _tested_on(single: StudyData, tested: Tested, output: int) -> Tested:
    results = [
        replace(result, response=result.response and np.array(result.response)[:, [output]].tolist())
        for result in tested.results
    ]
    return Tested.of(single, single.model, tested.folds, results)

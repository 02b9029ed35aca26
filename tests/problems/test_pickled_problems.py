"""A pickled problem keeps its backend and its scores, on any processor."""

import os
import pickle
import platform
from pathlib import Path

import numpy as np
import pytest
from numba.core.codegen import get_host_cpu_features
from samples import classes, python, some_masks
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from test_compiled import MODELS, STEPS, each_model, finest_metric, sample

import deap_fs as fs
from deap_fs.kernels.simd.singles import LANES


def subset_problem(model, steps=()):
    # With more features than rows no kernel runs before the first score, so another processor compiles none.
    X, y = sample(model, rows=70, features=80)
    return fs.FeatureSubset(make_pipeline(*steps, model), X, y, scoring=finest_metric(model))


def all_problems():
    scaled = subset_problem(KNeighborsClassifier(), STEPS["median, standard"])
    X, y = classes(rows=150, count=3)
    networks = [
        fs.NetworkWeights(X, y, task, (3,), **settings)
        for task in ("regression", "classification")
        for settings in ({"validation_fraction": 0.2}, {"readout": "solve"}, {"readout": "solve", "cv": 3})
    ]
    return [*map(subset_problem, MODELS), scaled, *networks]


def with_other_vectors():
    """The environment of a processor whose vectors have the other width.

    LLVM obeys the last mention of a feature. So without AVX-512, it makes 16 lanes from narrower registers.
    """
    features = get_host_cpu_features().replace("+avx512", "-avx512")
    if LANES == 8:
        features = f"+avx512f,{features},-avx512f"
    folders = os.pathsep.join([*map(str, Path(__file__).parents[:2]), str(Path(fs.__file__).parents[1])])
    return os.environ | {"NUMBA_CPU_FEATURES": features, "PYTHONPATH": folders}


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="only x86 has two widths")
def test_problems_pickled_on_a_processor_with_other_vectors_score_the_same():
    code = f"""
import pickle, test_pickled_problems as here
assert here.LANES != {LANES}
with open("problems.pickle", "wb") as file:
    pickle.dump(here.all_problems(), file)
"""
    python(code, env=with_other_vectors())
    loaded = pickle.loads(Path("problems.pickle").read_bytes())
    for foreign, own in zip(loaded, all_problems(), strict=True):
        genomes = some_masks(own.space.size, least=5)
        assert np.isfinite(own.fitness(genomes)).all()
        assert foreign.fitness(genomes).tolist() == own.fitness(genomes).tolist()
        assert foreign.measures(genomes[0]) == own.measures(genomes[0])


@each_model
def test_a_pickled_pipeline_keeps_its_kernel(model):
    pipeline = pickle.loads(pickle.dumps(make_pipeline(SimpleImputer(), model)))
    assert fs.FeatureSubset(pipeline, *sample(model)).backend == "compiled"


@pytest.mark.parametrize("missing", [-1.0, None])
def test_another_mark_of_missing_cells_has_no_kernel(missing):
    pipeline = make_pipeline(SimpleImputer(missing_values=missing), KNeighborsClassifier())
    assert "missing_values" in fs.FeatureSubset(pipeline, *classes()).backend_reason


def test_workers_give_the_same_table_with_an_imputer():
    X, y = classes()
    X = X.round()  # scikit-learn breaks ties between neighbours in its own way, so a change of backend shows
    X[::7, 2] = np.nan
    selector = fs.EvolutionarySelector(make_pipeline(SimpleImputer(), KNeighborsClassifier()), budget=100)
    here, in_workers = (
        fs.assess(selector, X, y, cv=3, n_jobs=n_jobs, random_state=0).table for n_jobs in (None, 2)
    )
    columns = [name for name in here if "seconds" not in name]
    assert "search_score" in columns
    assert here[columns].equals(in_workers[columns])

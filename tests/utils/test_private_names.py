"""Other libraries still have the private names that we use, and we use none that is not listed."""

import ast
import inspect
import io
import json
import random
import subprocess
import sys
from functools import partial
from importlib import import_module
from pkgutil import resolve_name
from zipfile import ZipFile

import numpy as np
import pytest
import sklearn
import skops.io
from cmaes import CMA
from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from sklearn.metrics import class_likelihood_ratios, fbeta_score, get_scorer, make_scorer
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from test_imports import PACKAGE, modules_in

from deap_fs._utils import private_names
from deap_fs._utils.private_names import USED_IN_PLACE
from deap_fs._utils.versions import series_of
from deap_fs.estimators.trusted_types import _PARTS

LISTED = sorted({name for names in USED_IN_PLACE.values() for name in names})
#: These packages have no underscore, but their makers do not document them for users.
UNDOCUMENTED = ("mlflow.store.", "mlflow.tracking.context.", "mlflow.utils.", "numba.core.", "pandas.core.")
#: Python documents these in spite of their underscore.
OF_PYTHON = {"_asdict", "_exit", "_field_defaults", "_fields", "_getframe", "_make", "_replace"}


def double(x):
    return 2 * x


#: Some names are attributes of an instance.
INSTANCES = {
    "cmaes.CMA": lambda: CMA(np.zeros(2), 1.0),
    "numba.core.caching.FunctionCache": lambda: FunctionCache(double),
    "numba.core.caching.IndexDataCacheFile": lambda: IndexDataCacheFile(".", "double", 0),
    "numba.core.dispatcher.Dispatcher": lambda: njit(double),
}


@pytest.mark.parametrize("name", LISTED)
def test_a_listed_name_still_exists(name):
    owner, _, attribute = name.rpartition(".")
    if owner in INSTANCES:
        assert hasattr(INSTANCES[owner](), attribute), f"{name} is gone"
    else:
        resolve_name(name)


def test_a_scorer_still_shows_its_parts():
    scorer = make_scorer(fbeta_score, greater_is_better=False, beta=2)
    assert private_names.scorer_parts(scorer) == (fbeta_score, {"beta": 2}, -1, "predict")
    assert private_names.scorer_parts(fbeta_score) is None
    assert type(scorer).__name__ == private_names.SCORER_CLASS


def test_every_scorer_has_a_text():
    assert private_names.scorer_text(get_scorer("r2")) == repr(get_scorer("r2"))
    assert "beta=2" in private_names.scorer_text(make_scorer(partial(fbeta_score, beta=2)))


def test_a_named_scorer_still_shows_its_function():
    answers = [0, 0, 0, 1, 1], [0, 0, 1, 1, 1]
    ratio = private_names.function_of_scorer("positive_likelihood_ratio")
    assert ratio(*answers) == class_likelihood_ratios(*answers)[0]


def test_a_parameter_is_still_checked():
    private_names.check_parameter(SVC(), "C", 1.0)
    with pytest.raises(ValueError, match="'C' parameter of SVC"):
        private_names.check_parameter(SVC(), "C", -1.0)


def test_set_output_still_leaves_its_setting():
    scaler = StandardScaler().set_output(transform="pandas")
    assert getattr(scaler, private_names.OUTPUT_SETTING) == {"transform": "pandas"}


@pytest.mark.parametrize("module", private_names.DASK_MODULES_THAT_DRAW)
def test_dask_still_draws_through_the_name_that_we_replace(module):
    generator = vars(import_module(module))["random"]
    assert generator is random or generator.Random.__name__ == "Random"  # an earlier run has replaced it


def test_the_state_of_cmaes_is_still_numbers_and_arrays():
    state = vars(CMA(np.zeros(2), 1.0))
    others = {name for name, value in state.items() if not isinstance(value, int | float | np.ndarray | None)}
    assert others == {"_rng"}


def test_numbas_cache_still_calls_the_methods_that_we_override():
    source = inspect.getsource(IndexDataCacheFile) + inspect.getsource(FunctionCache.__mro__[1])
    for call in ("self._load_index()", "self._cache_file.load(key)", "self._cache_file.save(key, data)"):
        assert call in source


def test_skops_still_takes_its_estimators_from_the_function_that_we_swap():
    code = "from deap_fs.cli.quick_start import import_skops; import_skops(); import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "skops.io" in loaded.split()
    assert "sklearn.semi_supervised" not in loaded.split()


def test_a_skops_archive_still_names_each_class_in_its_schema():
    with ZipFile(io.BytesIO(skops.io.dumps(SVC()))) as archive:
        schema = json.loads(archive.read(private_names.SKOPS_SCHEMA))
    assert (schema["__module__"], schema["__class__"]) == (SVC.__module__, "SVC")


def test_the_private_classes_that_saved_models_may_hold_still_exist():
    names = set(_PARTS)
    if series_of(sklearn) < (1, 8):
        names.discard("sklearn.calibration._TemperatureScaling")
    if series_of(sklearn) > (1, 6):
        names.discard("sklearn.compose._column_transformer._RemainderColsList")
    for name in names:
        if name.startswith(("scipy.", "sklearn.")):
            kind = resolve_name(name)
            assert f"{kind.__module__}.{kind.__name__}" == name


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def defined_in(tree):
    """The names of functions, classes and variables, and the attributes that objects give themselves."""
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                yield name
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                yield name
            case ast.Subscript(ast.Call(ast.Name("vars")), ast.Constant(name), ast.Store()):
                yield name


def imported_in(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=0):
                yield from (f"{module}.{alias.name}" for alias in aliases)


def attributes_in(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name):
                yield name
            case ast.Call(
                func=ast.Name(id="getattr" | "hasattr" | "setattr"), args=[_, ast.Constant(name), *_]
            ):
                yield name


def unlisted_in(tree, own_names, listed):
    """The private names of other libraries that a file uses, besides those that are `listed` for it."""
    attributes = set(filter(is_private, attributes_in(tree))) - own_names - OF_PYTHON
    unlisted = attributes - {name.rpartition(".")[2] for name in listed}
    for name in imported_in(tree):
        is_hidden = name.startswith(UNDOCUMENTED) or any(map(is_private, name.split(".")))
        is_listed = any(f"{entry}.".startswith(f"{name}.") for entry in listed)
        if is_hidden and not is_listed and not name.startswith("deap_fs."):
            unlisted.add(name)
    return unlisted


def test_no_other_private_name_is_used():
    modules = modules_in(PACKAGE)
    del modules[private_names.__name__]
    trees = {module: ast.parse(path.read_text(encoding="utf-8")) for module, path in modules.items()}
    own_names = {name for tree in trees.values() for name in defined_in(tree)}
    unlisted = {}
    for module, tree in trees.items():
        places = [place for place in USED_IN_PLACE if f"{module}.".startswith(f"deap_fs.{place}.")]
        listed = [name for place in places for name in USED_IN_PLACE[place]]
        if names := unlisted_in(tree, own_names, listed):
            unlisted[module] = names
    assert not unlisted, f"Use public names, or add these to _utils/private_names.py: {unlisted}"


@pytest.mark.parametrize(
    "code",
    [
        "from sklearn.utils import _safe_indexing",
        "import sklearn.metrics._scorer",
        "from mlflow.store.db import utils",
        "scorer._sign",
        "self._get_param_names()",
        "getattr(scorer, '_sign', 1)",
    ],
)
def test_a_private_name_is_found_however_it_is_used(code):
    assert unlisted_in(ast.parse(code), {"_ours"}, [])
    assert not unlisted_in(ast.parse("from deap_fs._utils import text; other._ours"), {"_ours"}, [])


@pytest.mark.parametrize("place", USED_IN_PLACE)
def test_a_listed_name_is_still_used(place):
    paths = [path for name, path in modules_in(PACKAGE).items() if f"{name}.".startswith(f"deap_fs.{place}.")]
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    for name in USED_IN_PLACE[place]:
        assert name.rpartition(".")[2] in source

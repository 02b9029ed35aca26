"""Loading builds a model's objects, and calls nothing else. Each test writes a small, harmless file.

Where a file would make a call, it is one of `record`, which the test trusts and which only notes that it ran.
"""

import io
import json
from collections import OrderedDict, defaultdict
from contextlib import suppress
from functools import partial
from zipfile import ZipFile

import numpy as np
import pytest
import sklearn
import skops.io
from samples import quantities
from sklearn.ensemble import VotingRegressor
from sklearn.feature_selection import SelectKBest, f_regression, r_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import deap_fs as fs

CALLS = []
RECORD = f"{__name__}.record"
RIDGE = "sklearn.linear_model._ridge.Ridge"
SELECTOR = "deap_fs.estimators.selector.EvolutionarySelector"
STORED = "deap_fs.estimators.stored_values.StoredValue"


def record(*arguments, **keywords):
    CALLS.append(arguments)
    return {}


@pytest.fixture(autouse=True)
def no_earlier_calls():
    CALLS.clear()


def node(loader, name, **fields):
    module, _, kind = name.rpartition(".")
    return {"__loader__": f"{loader}Node", "__module__": module, "__class__": kind, **fields}


def plain(value):
    return node("Json", "builtins.str", content=json.dumps(value))


def listed(*items, name="builtins.list"):
    return node("List", name, content=list(items))


def arguments(*items):
    return node("Tuple", "builtins.tuple", content=list(items))


def mapping(content, name="builtins.dict", key=None):
    keys = listed(*[key or node("Type", "builtins.str")] * len(content))
    return node("Dict", name, content=content, key_types=keys)


def instance(name=RIDGE, **attributes):
    return node(
        "Object", name, content=mapping(attributes | {"_sklearn_version": plain(sklearn.__version__)})
    )


def called(name, *given):
    return node("ConstructorFromReduce", name, content=arguments(*given))


def recorder(namespace=None):
    """A partial of `record`, with an argument of the file's choice."""
    content = {"func": node("Function", RECORD), "args": arguments(plain("chosen")), "kwds": mapping({})}
    return node("Partial", "functools.partial", content=content | {"namespace": namespace or plain(None)})


def bunch(**items):
    return mapping(items, "sklearn.utils._bunch.Bunch")


def written(root, protocol=2):
    array = io.BytesIO()
    np.save(array, np.arange(3))
    with ZipFile("made.model", "w") as archive:
        archive.writestr("schema.json", json.dumps(root | {"protocol": protocol, "_skops_version": "0.16"}))
        archive.writestr("deap_fs.json", json.dumps({"format": 2, "notes": {}}))
        archive.writestr("1.npy", array.getvalue())
    return "made.model"


def with_id(number, part):
    return part | {"__id__": number}


ARRAY = {"type": "numpy", "file": "1.npy"}
#: skops alone calls `record` for each of these.
CALLING = {
    "a constructor": called(RECORD, plain("chosen")),
    "a list": listed(plain("chosen"), name=RECORD),
    "a set": node("Set", RECORD, content=[plain("chosen")]),
    "a dict": mapping({}, RECORD),
    "an array": node("NdArray", RECORD, **ARRAY),
    "a loss": node("Loss", RECORD, content=mapping({}), __reduce__={"args": arguments(plain("chosen"))}),
    "a random state": node("RandomState", RECORD, content=mapping({})),
    "a function as a key's type": mapping({"chosen": plain(1)}, key=node("Function", RECORD)),
    "a partial as a key's type": mapping({"chosen": plain(1)}, key=recorder()),
    "a key's type under a borrowed id": listed(
        with_id(7, listed(node("Type", RECORD))),
        mapping({"chosen": plain(1)}) | {"key_types": with_id(7, listed(node("Type", "builtins.str")))},
    ),
    "a state with a method of its own": node("Object", RIDGE, content=instance(pop=recorder())),
    "a state that is a partial": node("Object", RIDGE, content=recorder(mapping({"pop": recorder()}))),
    "kinds of parameters": instance(SELECTOR, params=mapping({}), _params_as_data=instance(items=recorder())),
    "parameters": instance(SELECTOR, params=instance(keys=recorder()), _params_as_data=mapping({})),
    "a stored value": called(STORED, plain("requests"), instance(items=recorder())),
    "an array of objects": node(
        "NdArray",
        "numpy.ndarray",
        type="json",
        content=[listed(instance(__array__=recorder()))],
        shape=arguments(plain(1), plain(1)),
    ),
    "a masked array": node(
        "MaskedArray",
        "numpy.ma.MaskedArray",
        content={"data": instance(__array__=recorder()), "mask": plain(False)},
    ),
}
#: These would call something later, run a constructor, or take any amount of memory.
OTHERS = {
    "a hidden method": instance(predict=recorder()),
    "a hidden private method": instance(_decision_function=recorder()),
    "a hidden check of the fit": instance(__sklearn_is_fitted__=recorder()),
    "a hidden method under a borrowed id": listed(
        with_id(7, mapping({"predict": recorder()})), instance() | {"content": with_id(7, mapping({}))}
    ),
    "a method that the class lacks": instance(transform=recorder()),
    "a private method that the class lacks": instance(_needed_mask=recorder()),
    "a scorer as a method": instance(transform=instance("sklearn.metrics._scorer._Scorer")),
    "a method of a bunch": bunch(any=recorder()),
    "a factory": node(
        "DefaultDict", "collections.defaultdict", content={"main": mapping({}), "default_factory": recorder()}
    ),
    "a function of NumPy": called("numpy.sum", listed(plain(1))),
    "a metric": called("sklearn.metrics._regression.r2_score", listed(plain(1)), listed(plain(1))),
    "an estimator's constructor": called(RIDGE, plain(1)),
    "a dtype": called("numpy.dtype", plain("S9")),
    "a set of a range": called("builtins.frozenset", called("builtins.range", plain(9))),
    "members that are a range": instance(
        "deap_fs.SubsetCommitteeRegressor", estimators_=called("builtins.range", plain(9))
    ),
    "an object in a tree": node(
        "Tree",
        "sklearn.tree._tree.Tree",
        content=mapping({"nodes": instance()}),
        __reduce__={"args": arguments()},
    ),
    "a reference that may be a cycle": node("Cached", RIDGE, __id__=7),
}


@pytest.mark.parametrize("case", CALLING)
def test_a_call_that_skops_would_make_is_refused_before_it(case):
    path = written(CALLING[case])
    with pytest.raises(ValueError, match="could do more than build its objects"):
        fs.load(path, trusted=[record])
    assert CALLS == []
    with suppress(AttributeError, TypeError, ValueError, UserWarning):
        skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))
    assert CALLS


@pytest.mark.parametrize("case", OTHERS)
def test_any_other_use_of_a_trusted_name_is_refused(case):
    path = written(listed(with_id(9, instance()), OTHERS[case]))
    with pytest.raises(ValueError, match=r"could do more than build its objects|unknown object id"):
        fs.load(path, trusted=[record])
    assert CALLS == []


def test_the_files_of_these_tests_load_if_they_break_no_rule():
    model = fs.load(written(instance(alpha=plain(3), solver_=recorder())), trusted=[record])
    assert (type(model), model.alpha, model.solver_.args, CALLS) == (Ridge, 3, ("chosen",), [])


def test_a_file_cannot_choose_the_nodes_of_an_earlier_protocol():
    with pytest.raises(ValueError, match="protocol 0"):
        fs.load(written(instance(), protocol=0))


def test_a_node_that_skops_never_reads_imports_nothing(tmp_path, monkeypatch):
    (tmp_path / "bystander.py").write_text("raise AssertionError('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ValueError, match=r"it uses bystander\.Thing"):
        fs.load(written(instance() | {"unread": instance("bystander.Thing")}))


def test_a_distribution_takes_only_numbers():
    description = listed(plain("uniform"), listed(instance()), mapping({}))
    kinds = mapping({"alpha": plain("distribution")})
    with pytest.raises(ValueError, match="takes only numbers"):
        fs.load(written(instance(SELECTOR, params=mapping({"alpha": description}), _params_as_data=kinds)))


def test_saving_refuses_a_method_that_was_replaced():
    model = Ridge().fit(*quantities(20, 3))
    model.predict = np.sum
    with pytest.raises(ValueError, match="replaces 'predict'"):
        fs.save(model, "patched.model")


def test_functions_in_their_proper_places_are_kept_and_not_called():
    X, y = quantities(30, 3)
    steps = make_pipeline(
        FunctionTransformer(partial(np.multiply, 2.0)),
        SelectKBest(k=2),
        VotingRegressor([("copy", Ridge()), ("pop", Ridge(3))]),
    )
    model = GridSearchCV(steps, {"selectkbest__score_func": [f_regression, r_regression]}, cv=2).fit(X, y)
    model.extras_ = [defaultdict(list, a=[1]), OrderedDict({2: 0.5}), frozenset([1]), range(3), record]
    fs.save(model, "kept.model", trusted=[record])
    loaded = fs.load("kept.model", trusted=[record])
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert (loaded.extras_, CALLS) == (model.extras_, [])

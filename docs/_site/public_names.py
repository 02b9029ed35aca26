"""The public names and their members. The API reference shows these, and the tests check their docstrings."""

import inspect
from functools import cached_property
from types import FunctionType, MethodType

import deap_fs as fs

#: Users receive objects of these classes and never make one, so the constructors are not public.
NOT_MADE_BY_USERS = (fs.Context, fs.Generation, fs.TrackingWarning)
#: Methods by which the package's own modules talk to each other, under the class that first has them.
INTERNAL = {
    "Bar": "advance finish",
    "CompetitiveSwarm": "generation_size",
    "Crossover": "adapt batch",
    "MLflowLogger": "id_of log_fit parent_run",
    "Move": "adapt batch",
    "Mutation": "adapt batch",
    "Population": "merit of",
    "Presentable": "artifacts findings headline",
    "Problem": "adopt afresh arrays fitness_by_row genome_of is_cheap trade_off trades_size unit_of_volume",
    "SearchSlot": "become",
    "Selection": "adapt batch",
    "Slot": "call own",
    "Space": "choose draw holds keys matrix parameters population_size required_by to_list",
    "Study": "appraisal baseline_scores to_json",
    "SubsetSearch": "get_metadata_routing",
}


def public_names():
    """Every public class and function by its name, with those of `fs.plots`, `fs.steps` and `fs.testing`."""
    found = {}
    for name in sorted(fs.__all__, key=str.lower):
        thing = getattr(fs, name)
        if inspect.ismodule(thing):
            found |= {f"{name}.{each}": getattr(thing, each) for each in thing.__all__}
        else:
            found[name] = thing
    return found


def own_members(kind):
    """The public methods and properties that this package gives to a class."""
    own_classes = [base for base in kind.__mro__ if base.__module__.startswith("deap_fs")]
    internal = " ".join(INTERNAL.get(base.__name__, "") for base in own_classes).split()
    found = {}
    for name in (name for base in reversed(own_classes) for name in vars(base)):
        # scikit-learn adds methods such as `set_fit_request` to every estimator.
        if name.startswith("_") or name.endswith("_request") or name in internal:
            continue
        member = getattr(kind, name, None)
        if isinstance(member, FunctionType | MethodType | property | cached_property):
            found[name] = member
    return found


def summary(kind, name, member):
    """The first paragraph of a member's docstring, or else of the member that it overrides."""
    overridden = [getattr(base, name) for base in kind.__mro__ if name in vars(base)]
    for each in [member, *overridden]:
        if each.__doc__:
            return " ".join(inspect.cleandoc(each.__doc__).split("\n\n")[0].split())
    return ""

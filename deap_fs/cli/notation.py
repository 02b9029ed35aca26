"""Strategies and values as they are typed: `ga(population_size=100)`, `20,50`, `loguniform(0.001, 1)`.

Python's parser reads the text, and none of it is run.
"""

import ast
import re
from collections.abc import Iterable
from typing import Any

DISTRIBUTIONS = ("uniform", "loguniform", "randint")
_WORDS = {"true": True, "false": False, "none": None}


def named(texts: Iterable[str], flag: str) -> dict[str, str]:
    """What follows `NAME=` in each text, by that name. A text without one is its own name."""
    found: dict[str, str] = {}
    for text in texts:
        match = re.fullmatch(r"(.+?)=(.*)", text, re.DOTALL)
        name = text
        value = text
        if match and match[1].count("(") <= match[1].count(")"):
            name = match[1].strip()
            value = match[2]
        if name in found:
            raise ValueError(f"{flag} has {name!r} twice.")
        found[name] = value
    return found


def parse(text: str) -> list[Any]:
    """The values that commas divide. A bare word is text; a call is a strategy or a distribution."""
    try:
        values = ast.parse(f"[{text}]", mode="eval").body
    except SyntaxError as error:
        raise ValueError(f"Could not read {text!r}: {error.msg}.") from error
    if not isinstance(values, ast.List):
        raise ValueError(f"Could not read {text!r}: expected values with commas between them.")
    return [_value(node) for node in values.elts]


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Call(func=function, args=arguments, keywords=keywords):
            settings = {str(each.arg): _value(each.value) for each in keywords}
            return _made(ast.unparse(function), [_value(each) for each in arguments], settings)
        case ast.Dict(keys=keys, values=values):  # a table of a TOML file
            settings = {
                str(key and _value(key)): _value(each) for key, each in zip(keys, values, strict=True)
            }
            if "kind" not in settings:
                return settings
            return _made(settings.pop("kind"), [], settings)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return tuple(map(_value, items))
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.BinOp(op=ast.Sub()) if re.fullmatch(r"[a-z]+( - [a-z]+)+", ast.unparse(node)):
            return ast.unparse(node).replace(" ", "")  # a word with hyphens, such as newton-cg
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError) as error:
        raise ValueError(f"Could not read {ast.unparse(node)!r}. If it is text, put it in quotes.") from error


def _made(kind: Any, arguments: list[Any], settings: dict[str, Any]) -> Any:
    from deap_fs._utils.checks import check_choice
    from deap_fs.evolution.strategies.names import STRATEGIES

    if kind in DISTRIBUTIONS:
        return _distribution(kind, arguments, settings)
    makers: dict[str, Any] = dict(STRATEGIES)
    makers |= {f"{name}.textbook": makers[name].textbook for name in ("ga", "pso", "de")}
    make: Any = check_choice("The kind", kind, makers | dict.fromkeys(DISTRIBUTIONS))
    if arguments:
        raise ValueError(f"The settings of {kind} go by name, as in {kind}(population_size=50).")
    return make().set_params(**settings)


def _distribution(kind: str, bounds: list[Any], settings: dict[str, Any]) -> Any:
    """All three take the lowest and the highest value, which SciPy's do not."""
    from scipy import stats

    numbers = int if kind == "randint" else int | float
    is_pair = len(bounds) == 2 and all(isinstance(bound, numbers) for bound in bounds)
    if settings or not is_pair or bounds[0] >= bounds[1] or (kind == "loguniform" and bounds[0] <= 0):
        raise ValueError(f"{kind} takes the lowest and the highest value, as in {kind}(1, 10).")
    low, high = bounds
    second = {"uniform": high - low, "loguniform": high, "randint": high + 1}[kind]
    return getattr(stats, kind)(low, second)


def strategy_of(text: str) -> Any:
    from deap_fs.evolution.strategies.names import as_strategy
    from deap_fs.evolution.strategy import Strategy

    match parse(text):
        case [str() | Strategy() as strategy]:
            return as_strategy(strategy)
    raise ValueError(f"{text!r} is not one strategy, such as pso or 'ga(population_size=100)'.")

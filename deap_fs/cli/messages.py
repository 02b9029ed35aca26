"""The library's messages speak of Python. Every error and warning of a command is put in its own terms.

An argument becomes its option, and X and y become the table and the target. A sentence of advice that only
a program could follow is left out.
"""

import re
import shlex
import sys
from collections.abc import Sequence

import click

#: The arguments that reach a command under another name.
_ALIASES = {"cv": "folds", "readout_cv": "folds", "n_jobs": "jobs", "random_state": "seed"}
#: The settings of models that our messages name. They reach a command through `--set`.
_MODEL_SETTINGS = (
    "n_neighbors", "n_components", "max_components", "class_weight",
    "bits_per_weight", "weight_limit", "validation_fraction",
)  # fmt: skip
#: Wording that differs by more than a name.
_PHRASES = {
    "pass vectorized=False": "give its problem the key vectorized = false",
    "Both required and excluded": "Given to both --require and --exclude",
    "costs must be": "--cost must give",
    "max_features or excluded": "max_features or `excluded`",
    ": use a validation split (validation_fraction)": "",
    "must be None or a": "must be a",
    "use a regressor (--task regression)": "give --task regression",
    "Use a regressor.": "Give --task regression.",
    "Use a classifier for labels.": "Give --task classification for labels.",
    "needs the number of samples": "needs --samples",
    "needs predict_proba, which the estimator lacks.": "needs probabilities, which this model does not give. "
    "Use --model logistic, or --model svm with --set probability=true.",
    "sample(s)": "row(s)",
}
_DATA = {"X": "the table", "y": "the target"}

#: Text in quotes is the user's own, such as the name of a column.
_QUOTED = r"""(?<!\w)'[^']*'|(?<![\w=])"[^"]*\""""
_ARGUMENT = re.compile(
    rf"""{_QUOTED}
    | `(?P<marked>[a-z_]+)`
    | (?<![\w./\\(-])(?P<data>[Xy])(?=\ (?:has|is|contains|must)\b)
    | (?<![\w./\\(-])(?P<name>[a-z_]+)(?:=(?P<value>"[^"]*"|'[^']*'|[\w.-]*\w(?:\([^()]*\))?))?
      (?![\w/\\-]|\.\w)""",
    re.VERBOSE,
)
#: A call, a module's member, a class, or an argument that has no option.
_PYTHON = re.compile(
    rf"""{_QUOTED}
    | (?<![\w./\\-])(?P<code>
        (?:fs|deap_fs|sklearn|numpy|np|scipy)\.\w+ | [\w.]+\((?!s\)) | (?:[A-Z][a-z]+){{2,}}\b | \w+KFold\b
        | (?!deap_fs\b)[a-z]+(?:=|(?:_[a-z]+)+(?![\w/\\-]|\.\w))
    )""",
    re.VERBOSE,
)
_ADVICE = re.compile(
    r"(Alternatively|Call|Consider|Encode|Fill|For|Give|If|List|Pass|Please|Put|See|Set|To|Try|Use|You)\b"
)
_ERROR_TYPE = re.compile(r"\b(?:Value|InvalidParameter)Error: ")
_SENTENCE_END = re.compile(r"(?<=[.?])\s+(?=[A-Z])")


def with_options(message: str, command: click.Command, arguments: Sequence[str]) -> str:
    """`min_features=5` becomes `--min-features 5`, unless the user typed that name among the `arguments`."""
    flags = {str(each.name): each.opts[0] for each in command.params if isinstance(each, click.Option)}
    typed = set(re.findall(r"\w+", " ".join(map(_value_in, arguments))))
    message = _ERROR_TYPE.sub("", message)
    for python, own in _PHRASES.items():
        message = message.replace(python, own)
    cause, *rest = _SENTENCE_END.split(_ARGUMENT.sub(lambda found: _reworded(found, flags, typed), message))
    return " ".join([cause, *(each for each in rest if not _is_advice_for_python(each, typed))])


def with_cause_explained(line: str) -> str:
    """A line of a summary may end in the error of a fit. The rest of it has the user's names, and stays."""
    context = click.get_current_context(silent=True)
    start, *cause = _ERROR_TYPE.split(line, maxsplit=1)
    if context is None or not cause:
        return line
    return start + with_options(cause[0], context.command, sys.argv[2:])


def _value_in(argument: str) -> str:
    """Without the option's own name."""
    if argument.startswith("--"):
        return argument.partition("=")[2]
    return argument


def _reworded(found: re.Match[str], flags: dict[str, str], typed: set[str]) -> str:
    if found["data"]:
        return _data_in_words(found)
    name = found["marked"] or found["name"]
    value = found["value"]
    is_plain_word = found["name"] and value is None and "_" not in name and name not in _ALIASES
    if name is None or is_plain_word or name in typed:
        return found[0]
    if name in _MODEL_SETTINGS and "model_settings" in flags:
        is_named_so = found.string.endswith("--set ", 0, found.start())
        return found[0] if is_named_so else f"--set {found[0].strip('`')}"
    flag = flags.get(_ALIASES.get(name, name))
    if flag is None:
        return found[0]
    if value is None:
        return flag
    if value.endswith(")"):  # the command has made this object itself
        return flag
    value = value.strip("\"'")
    if name == "scoring" and ":" in value:
        score, _, label = value.partition(":")
        return f"{flag} {score} --positive {shlex.quote(label)}"
    return f"{flag} {value}"


def _data_in_words(found: re.Match[str]) -> str:
    words = _DATA[found["data"]]
    before = found.string[: found.start()]
    if before.lower().endswith(("column ", "target ", "input ")):  # it has a word for it already
        return found[0]
    if not before or before.endswith(". "):
        return words.capitalize()
    return words


def _is_advice_for_python(sentence: str, typed: set[str]) -> bool:
    names = {re.split(r"\W", found["code"])[0] for found in _PYTHON.finditer(sentence) if found["code"]}
    return bool(_ADVICE.match(sentence) and names - typed and "--" not in sentence)

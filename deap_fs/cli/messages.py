"""The library's messages name Python arguments. A command's user needs its options in their place."""

import re
from collections.abc import Sequence

import click

#: The arguments that reach a command under another name.
_ALIASES = {"cv": "folds", "readout_cv": "folds", "n_jobs": "jobs", "random_state": "seed"}
#: Advice that differs by more than a name.
_ADVICE = {
    "pass vectorized=False": "give its problem the key vectorized = false",
    "Both required and excluded": "Given to both --require and --exclude",
    "costs must be": "--cost must give",
    ": use a validation split (validation_fraction)": "",
}
#: Text in single quotes is the user's own, such as the name of a column.
_ARGUMENT = re.compile(r"""(?<!\w)'[^']*'|(?<![\w./(-])([a-z_]+)(?:=("\w+"|[\w.-]*\w))?(?![\w/]|\.\w)""")


def with_options(message: str, command: click.Command, arguments: Sequence[str]) -> str:
    """`min_features=5` becomes `--min-features 5`, unless the user typed that name among the `arguments`."""
    flags = {each.name: each.opts[0] for each in command.params if isinstance(each, click.Option)}
    typed = set(re.findall(r"\w+", " ".join(each for each in arguments if not each.startswith("--"))))

    def as_option(found: re.Match[str]) -> str:
        name, value = found.groups()
        flag = flags.get(_ALIASES.get(name, name))
        is_plain_word = name and value is None and "_" not in name and name not in _ALIASES
        if flag is None or is_plain_word or name in typed:
            return found[0]
        if value is None:
            return flag
        return flag + " " + value.strip('"')

    for python, own in _ADVICE.items():
        message = message.replace(python, own)
    return _ARGUMENT.sub(as_option, message)

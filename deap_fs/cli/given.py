"""Which options of the running command the user has given."""

from pathlib import Path

import click
from click.core import ParameterSource

_INPUTS = "deap_fs.inputs"


def add_input(path: Path) -> None:
    """Mark a file that the command reads, so that no output overwrites it."""
    click.get_current_context().meta.setdefault(_INPUTS, []).append(path)


def input_files() -> list[Path]:
    context = click.get_current_context(silent=True)
    if context is None:
        return []
    return list(filter(Path.exists, context.meta.get(_INPUTS, ())))


def was_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) not in (None, ParameterSource.DEFAULT)


def flag_of(name: str) -> str:
    return next(each.opts[0] for each in click.get_current_context().command.params if each.name == name)

"""Which options of the running command the user has given."""

import click
from click.core import ParameterSource


def was_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) not in (None, ParameterSource.DEFAULT)


def flag_of(name: str) -> str:
    return next(each.opts[0] for each in click.get_current_context().command.params if each.name == name)

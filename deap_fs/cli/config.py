"""A TOML file as the defaults of a command's options, so that the command line wins."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from deap_fs.cli import options
from deap_fs.cli.given import add_input


class Configurable(click.Command):
    """Takes a TOML file in first place as it does after `--config`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0].lower().endswith(".toml"):
            args = ["--config", *args]
        return super().parse_args(ctx, args)


def _load(context: click.Context, own: click.Parameter, path: Path | None) -> Path | None:
    if path is not None:
        add_input(path)
        parameters = [each for each in context.command.params if each is not own]
        context.default_map = defaults_of(read_toml(path), parameters, path.parent, str(path))
    return path


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise click.UsageError(f"{path} is not TOML: {error}") from error


def defaults_of(
    content: dict[str, Any], parameters: list[click.Parameter], folder: Path, source: str
) -> dict[str, Any]:
    """The `default_map` that these keys give. Paths start at `folder`, and `source` names the keys' place."""
    known = {each.opts[0].removeprefix("--"): each for each in parameters}
    defaults = {}
    for key, value in content.items():
        option = known.get(key.replace("_", "-"))
        if option is None:
            similar = get_close_matches(key, known, n=1)
            hint = f"Did you mean {similar[0]!r}?" if similar else f"The keys are {', '.join(known)}."
            raise click.UsageError(f"{source} has the unknown key {key!r}. {hint}")
        defaults[str(option.name)] = _as_typed(option, value, folder)
    return defaults


def _as_typed(option: click.Parameter, value: Any, folder: Path) -> Any:
    """As text, so that it passes the same checks as on the command line."""

    def listed(item: Any) -> str:
        if option.metavar == "COLUMNS" and "," in str(item) and ":" not in str(item):
            return '"' + str(item).replace('"', '""') + '"'
        return str(item)

    def text(item: Any) -> str:
        if isinstance(option.type, click.Path):
            return str(folder / Path(str(item)).expanduser())
        if isinstance(item, list):
            return ",".join(map(listed, item))
        return str(item)

    if not (option.multiple or option.nargs < 0):
        return text(value)
    if isinstance(value, dict):
        if option.nargs > 1:
            return list(value.items())
        return [f"{name}={text(item)}" for name, item in value.items()]
    if not isinstance(value, list):
        value = [value]
    if option.nargs > 1:
        return [[text(each) for each in item] if isinstance(item, list) else item for item in value]
    return [text(item) for item in value]


config = click.option(
    "--config",
    type=options.EXISTING,
    is_eager=True,
    callback=_load,
    help="A TOML file of these options. Those on the command line win.",
)

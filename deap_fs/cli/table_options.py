"""The options that say how to read a table. Their values are the fields of `Form`, `Roles` and `Labels`."""

import re
from pathlib import Path
from typing import Any

import click

from deap_fs.cli.given import add_input
from deap_fs.tables.settings import BY_ORDER, NO_HEADER
from deap_fs.tables.wording import listed

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|"}


def _spelled(name: str, help: str, **meanings: str) -> Any:
    return _once(
        name,
        type=click.Choice(list(meanings)),
        callback=lambda context, parameter, word: meanings.get(word),
        help=help,
    )


def _header(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    if text.lower() == "none":
        return NO_HEADER
    if not text.isdecimal() or not int(text):
        raise click.BadParameter(f"it is a row's number, from 1, or none; got {text!r}.")
    return int(text)


def _rows(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> tuple[int, ...]:
    rows = list[int]()
    for part in filter(None, ",".join(texts).split(",")):
        if not re.fullmatch(r" *[0-9]{1,7}(:[0-9]{1,7})? *", part):
            raise click.BadParameter(f"rows go by their numbers, as in 2,40:43; got {part!r}.")
        ends = sorted(map(int, part.split(":")))
        rows += range(ends[0], ends[-1] + 1)
    return tuple(rows)


def _charset(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except LookupError as error:
        raise click.BadParameter(f"{name!r} is no encoding, as cp1250 and shift-jis are.") from error
    return name


def _columns(name: str, help: str) -> Any:
    return click.option(name, multiple=True, metavar="COLUMNS", help=help)


def _only_value(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(set(values)) > 1:
        advice = ""
        if parameter.name == "target":
            advice = " Run the command once for each, and give the others to --drop."
        raise click.UsageError(f"{parameter.opts[0]} takes one value, but got {listed(values)}.{advice}")
    if values:
        return values[0]
    return None


def _once(name: str, callback: Any = None, **settings: Any) -> Any:
    """An option that refuses a second value, where click would silently keep the last."""

    def checked(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> Any:
        value = _only_value(context, parameter, values)
        if callback:
            return callback(context, parameter, value)
        return value

    return click.option(name, multiple=True, callback=checked, **settings)


def _pattern(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    try:
        re.compile(text or "")
    except re.error as error:
        raise click.BadParameter(f"{text!r} is no regular expression: {error}.") from error
    return text


def _targets(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> str | None:
    context.params["takes_several_targets"] = True
    first, *context.params["other_targets"] = dict.fromkeys(texts) or [None]
    return first


#: It takes the place of the first of the `ROLES`.
TARGETS = click.option(
    "--target",
    multiple=True,
    callback=_targets,
    metavar="COLUMNS",
    help="To predict, by name or position. Repeatable, for quantities.  [default: the last]",
)

ROLES = (
    _once("--target", metavar="COLUMN", help="To predict, by name or position.  [default: the last]"),
    _once(
        "--task", type=click.Choice(["classification", "regression"]), help="By default told from the target."
    ),
    _once("--group", metavar="COLUMN", help="Its equal values mark replicates, which no fold may split."),
    _once(
        "--group-pattern",
        _pattern,
        metavar="REGEX",
        help="The part of each --group cell that counts, as '^[^_]+' takes 309 of 309_1.",
    ),
    click.option(
        "--find-groups/--no-find-groups",
        default=True,
        help="Keep the replicates and subjects that the cells show in one fold.",
    ),
    _once(
        "--order",
        metavar="COLUMN|rows|none",
        help="Train on earlier rows, test on later ones.  [default: by dates, if neighbours are alike]",
    ),
    _columns("--drop", "Leave these out: A,B or FIRST:LAST. Repeatable."),
    _columns("--numeric", "Features that are numbers, whatever they look like."),
    _columns("--categorical", "Columns of categories, whatever they look like."),
)

FORM = (
    _once("--sheet", help="Of a workbook, by name or position."),
    _once("--header", metavar="ROW|none", callback=_header, help="The row that has the names."),
    click.option(
        "--skip-rows", multiple=True, metavar="ROWS", callback=_rows, help="No data, as in 2,40:43."
    ),
    click.option(
        "--keep-rows", multiple=True, metavar="ROWS", callback=_rows, help="Data, whatever they look like."
    ),
    click.option("--transpose", is_flag=True, help="Each sample is a column, as spectra often are."),
    click.option(
        "--missing", multiple=True, metavar="VALUE", help="Means no value, as -999 may. Repeatable."
    ),
    _spelled("--delimiter", "What divides the cells.", **_DELIMITERS),
    _spelled("--decimal", "The decimal mark.", point=".", comma=","),
    _once("--charset", callback=_charset, help="The text's encoding, if not Unicode or Windows-1252."),
)


def _marked_as_input(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path is not None:
        add_input(path)
    return path


LABELS = (
    _once(
        "--labels",
        _marked_as_input,
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE|SHEET",
        help="The target is in this second file, or in this sheet of the same one.",
    ),
    _once(
        "--labels-id",
        metavar=f"COLUMN|{BY_ORDER}",
        help="Match the labels by this column, or by their order.  [default: by ids that both files have]",
    ),
    click.option("--skip-unlabelled", is_flag=True, help="Leave out the rows whose id has no label."),
    _once("--labels-sheet", help="As --sheet, for the labels."),
    _once("--labels-header", _header, metavar="ROW|none", help="As --header, for the labels."),
    _spelled("--labels-delimiter", "As --delimiter, for the labels.", **_DELIMITERS),
    _once("--labels-charset", _charset, help="As --charset, for the labels."),
    *(
        click.option(f"--labels-{name}", multiple=True, metavar="ROWS", callback=_rows, help=f"As --{name}.")
        for name in ("skip-rows", "keep-rows")
    ),
)

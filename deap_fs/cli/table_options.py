"""The options that say how to read a table. Their values are the fields of `Form` and `Roles`."""

from typing import Any

import click

from deap_fs.tables.settings import NO_HEADER


def _spelled(name: str, help: str, **meanings: str) -> Any:
    return click.option(
        name,
        type=click.Choice(list(meanings)),
        callback=lambda context, parameter, word: meanings.get(word),
        help=help,
    )


def _header(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    if text is None or text.lower() == "none":
        return None if text is None else NO_HEADER
    if not text.isdecimal() or not int(text):
        raise click.BadParameter(f"it is a row's number, from 1, or none; got {text!r}.")
    return int(text)


def _charset(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except LookupError as error:
        raise click.BadParameter(f"{name!r} is no encoding, as cp1250 and shift-jis are.") from error
    return name


def _columns(name: str, help: str) -> Any:
    return click.option(name, multiple=True, metavar="COLUMNS", help=help)


ROLES = (
    click.option("--target", metavar="COLUMN", help="To predict, by name or position.  [default: the last]"),
    click.option(
        "--task", type=click.Choice(["classification", "regression"]), help="By default told from the target."
    ),
    click.option(
        "--group", metavar="COLUMN", help="Its equal values mark replicates, which no fold may split."
    ),
    click.option(
        "--find-groups/--no-find-groups",
        default=True,
        help="Keep rows with equal inputs, or an equal identifier, in one fold.",
    ),
    _columns("--drop", "Leave these out: A,B or FIRST:LAST. Repeatable."),
    _columns("--numeric", "Features that are numbers, whatever they look like."),
    _columns("--categorical", "Columns of categories, whatever they look like."),
)

FORM = (
    click.option("--sheet", help="Of a workbook, by name or position."),
    click.option("--header", metavar="ROW|none", callback=_header, help="The row that has the names."),
    click.option("--transpose", is_flag=True, help="Each sample is a column, as spectra often are."),
    click.option(
        "--missing", multiple=True, metavar="VALUE", help="Means no value, as -999 may. Repeatable."
    ),
    _spelled(
        "--delimiter", "What divides the cells.", comma=",", semicolon=";", tab="\t", space=" ", pipe="|"
    ),
    _spelled("--decimal", "The decimal mark.", point=".", comma=","),
    click.option("--charset", callback=_charset, help="The text's encoding, if not Unicode or Windows-1252."),
)

"""The sizes past which work is refused at once, with an estimate, instead of running out of memory."""

CELLS = 250_000_000
GENES = 10_000_000
POPULATION_GENES = 100_000_000
FOLD_ROWS = 500_000_000
WEIGHTS = 500_000


def _check(count: int, limit: int, what: str, bytes_each: int, remedy: str) -> None:
    if count > limit:
        raise ValueError(
            f"{what} is {count:,}, past the limit of {limit:,}: "
            f"it would take about {count * bytes_each / 1e9:,.0f} GB. {remedy}"
        )


def check_table(rows: int, features: int) -> None:
    _check(rows * features, CELLS, f"{rows:,} rows × {features:,} features", 40, "Use fewer of either.")


def check_genes(genes: int) -> None:
    _check(genes, GENES, "The number of genes", 2000, "Filter the features first, or group them.")


def check_population(members: int, genes: int) -> None:
    what = f"A population of {members:,} × {genes:,} genes"
    _check(members * genes, POPULATION_GENES, what, 100, "Use a smaller population_size.")


def check_folds(folds: int, rows: int) -> None:
    _check(folds * rows, FOLD_ROWS, f"{folds:,} folds × {rows:,} rows", 16, "Use fewer folds.")


def check_network(weights: int) -> None:
    _check(weights, WEIGHTS, "The number of weights", 20_000, "Use smaller layers, or backpropagation.")

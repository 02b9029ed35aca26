"""Rows that sum up other rows. Their numbers show it, so a label in any language, or none, will do."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import AMOUNT, EMPTY, NUMBER, UNSURE_POINT, WORD
from deap_fs.tables.grid import Grid

_MOST_COLUMNS = 12
#: So many rows at an end of the table, or after a subtotal, may be summaries.
_EDGE = 12
_MOST_RESTARTS = 20
#: Chances that a row of data fits a statistic so well: enough to leave it out; and to go on looking.
_SURE = 1e-6
_LIKELY = 1e-2
_SUM, _MEAN, _LEAST, _GREATEST, _COUNT = range(5)


def find_summaries(body: Grid) -> tuple[Array, Array]:
    """Which rows sum up others, and which may. Summaries stand below their rows, or above them."""
    is_summary = np.zeros(len(body.lines), bool)
    is_doubtful = is_summary.copy()
    numeric = np.flatnonzero(
        (body.kinds[:500] >= NUMBER).sum(axis=0) > (body.kinds[:500] == WORD).sum(axis=0)
    )
    if len(is_summary) < 4 or not len(numeric):
        return is_summary, is_doubtful
    with np.errstate(all="ignore"):  # a statistic that overflows, or has no rows, equals no cell
        cells = _Cells(body, numeric[:: -(-len(numeric) // _MOST_COLUMNS)])
        for turn, direction in enumerate((1, -1, 1, -1)):
            if turn < 2 or is_summary.any():
                sure, doubtful = _Walk(cells, np.flatnonzero(~is_summary)[::direction]).verdicts()
                is_summary[sure] = True
                is_doubtful[doubtful] = True
        # Statistics that we do not know stand among the others; and the subtotal of one row is its copy.
        runs = np.cumsum(~(is_summary | cells.is_labelled))
        is_summary |= cells.is_labelled & np.isin(runs, runs[is_summary])
        if is_summary[:-_EDGE].any():
            is_doubtful[1:] |= (
                cells.is_odd[1:] & ~is_summary[:-1] & ~np.diff(cells.values, axis=0).any(axis=1)
            )
        else:
            is_doubtful |= (np.cumsum(is_summary) > 0) & (len(runs) > 2 * _EDGE) & is_summary[_EDGE:].any()
        # A total may be out of date.
        is_huge = cells.values[-1] > 3 * np.fmax.reduce(np.abs(cells.values[:-1]))
        is_doubtful[-1] |= len(runs) > _EDGE and is_huge.mean() > 0.7 and len(is_huge) > 1
        is_doubtful[-1] |= body.kinds[-1, 0] == WORD and (body.kinds[:-1, 0] >= NUMBER).all()
    return is_summary, is_doubtful & ~is_summary


class _Cells:
    """The numbers of a few columns, and what the other cells say about each row."""

    def __init__(self, body: Grid, columns: Array) -> None:
        kinds = body.kinds[:, columns]
        self.values = np.where(np.isinf(body.values[:, columns]), np.nan, body.values[:, columns])
        # 1.234 is taken for 1234 if the rest of its column is whole, or has the other decimal mark.
        marks = kinds % AMOUNT
        for unsure in (UNSURE_POINT, UNSURE_POINT + 1):
            has_others = ((marks >= NUMBER) & (marks != unsure)).any(axis=0)
            self.values[(marks == unsure) & has_others & ~(marks == unsure - 2).any(axis=0)] *= 1000
        #: A word among numbers is the label of its row.
        self.is_labelled = ((body.kinds == WORD) & (body.kinds[len(kinds) // 2] >= NUMBER))[:, :3].any(axis=1)
        is_gap = body.kinds[:, :200] == EMPTY
        self.is_odd = self.is_labelled | (is_gap & (is_gap.mean(axis=0) <= 0.5)).any(axis=1)
        texts = np.flatnonzero((body.kinds[:500] == WORD).mean(axis=0) > 0.5)[:3]
        self.labels = []
        for column in texts:
            labels, words = pd.factorize(np.array(body.text(slice(None), column), object))
            self.labels.append(labels)
            counts = np.bincount(labels)[labels]
            is_alone = (np.diff(labels, prepend=-1) != 0) & (np.diff(labels, append=-1) != 0)
            if is_alone.mean() < 0.4:  # the labels stand in runs
                self.is_odd |= is_alone
            elif (counts == 1).mean() > 0.5:  # the labels are names
                is_numbered = np.array([bool(re.search(r"\d", word)) for word in words])[labels]
                self.is_odd |= (counts > 1) | (~is_numbered & (is_numbered.mean() > 0.7))
        self.rarity = self.is_odd.mean()
        #: A column that follows from the others is no further evidence.
        centred = np.nan_to_num(self.values[:200] - pd.DataFrame(self.values[:200]).mean().to_numpy())
        self.rank = np.linalg.matrix_rank(np.nan_to_num(centred / np.abs(centred).max(axis=0)))
        #: Half a unit of the last digit: of each number; of each column's data, and if they are not whole.
        self.slack = np.abs(self.values) * 1e-9
        for digits in range(8, -1, -1):
            scaled = self.values * 10.0**digits
            self.slack[np.abs(scaled - np.round(scaled)) < 1e-6] = 0.5001 * 10.0**-digits
        self.step = pd.DataFrame(self.slack[:500]).quantile(0.25, interpolation="lower").to_numpy()
        self.rounding = self.step * (self.step < 0.5)
        #: The least chance of each number: a common one, such as a level of a factor, proves little.
        self.floor = np.zeros_like(self.values)
        self.is_usual = ~self.is_labelled
        for place, values in enumerate(self.values.T):
            _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
            is_level = (counts > 1) & (len(counts) <= max(len(values) / 4, 5))
            is_common = (is_level | (counts > 4 + 0.02 * len(values)))[levels] & ~np.isnan(values)
            self.floor[:, place] = is_common * np.maximum(counts[levels] / len(values), 1 / len(counts))
            self.is_usual &= is_level[levels] | np.isnan(values)

    def fit(self, row: int, block: Array) -> tuple[float, int]:
        """The chance that a row of data would fit a statistic of the `block` so well, and which statistic."""
        values = self.values[block]
        own = self.values[row]
        is_given = ~np.isnan(own)
        # Zeros are what a blank or a dead instrument gives, and they fit the spread of any close replicates.
        is_blank = not own[is_given].any() and not self.is_labelled[row]
        if not len(block) or not is_given.any() or is_blank or self.is_usual[row]:
            return np.inf, -1
        statistics = _statistics(values)
        # A summary has the same decimals throughout, or those of its column; and may sum unrounded numbers.
        slack = np.minimum(self.slack[row], np.maximum(self.step, np.median(self.slack[row, is_given])))
        fits = np.abs(statistics - own) <= slack + self.rounding
        fits[_LEAST:_COUNT] = np.abs(statistics[_LEAST:_COUNT] - own) <= slack
        fits[_SUM] |= np.abs(statistics[_SUM] - own) <= slack + 2 * self.rounding * len(block) ** 0.5
        is_key = (statistics[_LEAST] == own) & (statistics[_GREATEST] == own)
        misses = (is_given & ~fits & ~is_key).sum(axis=1)
        # A row that stands out may have a few numbers of other kinds, such as a ratio.
        is_fit = misses <= self.is_odd[row] * is_given.sum() // 3
        is_fit[_SUM] |= misses[_SUM] <= is_given.sum() // 4
        if misses.min() and (fits[_SUM] | fits[_MEAN] | is_key)[is_given].all():
            is_fit[_SUM] = True  # sums of some columns, and means of the others
            fits[_SUM] = is_given
            misses[_SUM] = 1
        slack = slack + self.rounding
        is_equal = np.abs(values - own) <= slack
        width = np.maximum(statistics[_GREATEST] - statistics[_LEAST], np.abs(own - statistics[_MEAN]))
        chances = np.fmin(np.max([2 * slack / width, is_equal.mean(axis=0), self.floor[row]], axis=0), 1)
        found = np.inf, -1
        for statistic in np.flatnonzero(is_fit).tolist():
            if self.is_labelled[row] or not is_equal[:, fits[statistic]].all(axis=1).any():  # no data fit too
                chance = np.sort(chances[fits[statistic]])[: self.rank].prod() * 30.0 ** misses[statistic]
                found = min(found, (float(chance * self.rarity ** self.is_odd[row]), statistic))
        return found


def _statistics(values: Array) -> Array:
    """Sum, mean, least, greatest and count; the spreads; and the quartiles."""
    count = (~np.isnan(values)).sum(axis=0)
    total = np.nansum(values, axis=0)
    squares = np.nansum((values - total / count) ** 2, axis=0)
    deviation = np.sqrt(squares / (count - 1))
    places = np.outer([0, 1, 0.25, 0.5, 0.75], (count - 1).clip(min=0))
    ordered = np.sort(values, axis=0)
    low, high = (np.take_along_axis(ordered, each(places).astype(int), 0) for each in (np.floor, np.ceil))
    least, greatest, *quartiles = low + (high - low) * (places % 1)
    spreads = [np.sqrt(squares / count), deviation**2, squares / count, deviation / np.sqrt(count)]
    return np.array(
        [total, total / count, least, greatest, count, deviation, *spreads, greatest - least, *quartiles]
    )


class _Walk:
    """Goes through the `rows` in their order, and holds each against the rows since the last summary."""

    def __init__(self, cells: _Cells, rows: Array) -> None:
        self.cells = cells
        self.rows = rows
        self.is_data = np.ones(len(rows), bool)
        #: By place in `rows`: the chance and the statistic of each likely summary; and where its rows begin.
        self.fits: dict[int, tuple[float, int]] = {}
        self.starts = [0]
        is_odd = cells.is_odd[rows]
        is_start = np.roll(is_odd, 1) & ~is_odd | (np.arange(len(rows)) < 4)
        for labels in cells.labels:
            if (is_new := np.diff(labels[rows], prepend=-1) != 0).mean() < 0.5:
                is_start |= is_new
        start = 0
        while start < len(rows):
            restarts = start + 1 + np.flatnonzero(is_start[start + 1 :])[:_MOST_RESTARTS]
            start = next(
                filter(None, (self._after(each, each == start) for each in (start, *restarts))), len(rows)
            )
        self._footer()

    def _block(self, start: int, end: int) -> Array:
        return np.asarray(self.rows[start:end][self.is_data[start:end]])

    def _takes(self, place: int, blocks: list[Array], trials: float) -> bool:
        chance, statistic = min(self.cells.fit(self.rows[place], block) for block in blocks)
        if chance * trials < self.fits.get(place, [_LIKELY])[0]:
            self.fits[place] = chance * trials, statistic
            self.is_data[place] = False
        return place in self.fits

    def _candidates(self, start: int, reach: int) -> Iterator[int]:
        """The rows near a running statistic, and the first odd ones."""
        rows = self.rows[start : start + reach]
        values = self.cells.values[rows, -5:]
        count = np.cumsum(~np.isnan(values), axis=0)[:-1]
        total = np.nancumsum(values, axis=0)[:-1]
        deviation = np.sqrt(np.abs(np.nancumsum(values**2, axis=0)[:-1] - total**2 / count) / (count - 1))
        slack = self.cells.slack[rows[1:], -5:] + 2 * self.cells.rounding[-5:] * count**0.5
        extremes = [each.accumulate(values)[:-1] for each in (np.fmin, np.fmax)]
        is_near = self.cells.is_odd[rows[1:]] & (np.cumsum(self.cells.is_odd[rows[1:]]) < 4)
        for running in (total, total / count, deviation, count, *extremes):
            is_near |= (np.abs(running - values[1:]) > slack).sum(axis=1) <= (values.shape[1] > 3)
        is_near &= self.cells.floor[rows[1:]].prod(axis=1) < _LIKELY / count.max(axis=1)
        yield from (start + 1 + np.flatnonzero(is_near)[: reach // 16]).tolist()

    def _after(self, start: int, is_first: bool) -> int | None:
        """The place after the next summaries, if they sum up the rows from `start` on."""
        for reach in (100, 800, 10_000)[: 1 + is_first * (1 + bool(self.fits))]:
            for place in self._candidates(start, reach):
                trials = (place - start) * (1 + _MOST_RESTARTS * (not is_first))
                if self._takes(place, [self._block(start, place)], trials):
                    self.starts.append(start)
                    return self._run_from(place + 1)
        return None

    def _run_from(self, place: int) -> int:
        """Further statistics follow, of the same rows or of several groups."""
        start = self.starts[-1]
        while place < len(self.rows):
            blocks = [self._block(start, place)]
            if self.cells.is_odd[self.rows[place]] or len(self.starts) < 30:
                blocks += [self._block(each, place) for each in self.starts[-30:-1]]
            if not self._takes(place, blocks, len(blocks)):
                break
            place += 1
        return place

    def _footer(self) -> None:
        """The last rows may sum up all the data, the subtotals, both, or the rows of one label."""
        end = len(self.rows)
        for place in range(max(end - _EDGE, 3), end):
            data = self._block(0, place)
            blocks = [data[: 1 + np.flatnonzero(~self.cells.is_odd[data]).max(initial=0)], data]
            if self.fits:
                blocks += [self.rows[:place], self.rows[:place][~self.is_data[:place]]]
            for labels in self.cells.labels:
                common = np.flatnonzero(np.bincount(labels[data]) > max(len(data) / _EDGE, 2))
                blocks += [data[labels[data] == each] for each in common if len(data) < 2000]
            if len(data) < 2000 or self.cells.is_odd[self.rows[place]] or place > end - 3:
                self._takes(place, blocks, len({each.tobytes() for each in blocks}) * (end - place))

    def verdicts(self) -> tuple[Array, Array]:
        """Summaries bear each other out if they stand together, or are the same statistic of other groups."""
        fits = pd.DataFrame(self.fits.values(), list(self.fits), ["chance", "statistic"], float).sort_index()
        places = fits.index.to_numpy(int)
        evidence = fits["chance"] / _LIKELY * 5  # so that fits by chance do not add up
        joint = evidence.groupby(fits["statistic"]).transform("prod")
        joint = np.minimum(joint, evidence.groupby(places - np.arange(len(places))).transform("prod"))
        chances = np.minimum(joint.to_numpy() * _LIKELY, fits["chance"].to_numpy())
        is_doubtful = (chances < 100 * _SURE) & (
            self.cells.is_odd[self.rows[places]] | (places == len(self.rows) - 1)
        )
        is_sure = chances < np.where(self.cells.is_labelled[self.rows[places]], 300 * _SURE, _SURE)
        return self.rows[places[is_sure]], self.rows[places[is_doubtful]]

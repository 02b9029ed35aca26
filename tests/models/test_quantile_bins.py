"""The bins before a weighted boosted model."""

import numpy as np

from deap_fs.models.quantile_bins import QuantileBins


def test_bins_are_equally_full_and_keep_the_order_and_rare_values():
    numbers = np.random.default_rng(0).normal(size=1000)
    is_rare = np.arange(1000) < 3
    bins = QuantileBins(11).fit_transform(np.column_stack([numbers, is_rare, ~is_rare]))
    assert np.unique(bins[:, 0], return_counts=True)[1].tolist() == [1, 99, *[100] * 9]
    assert (np.diff(bins[numbers.argsort(), 0]) >= 0).all()
    assert np.array_equal(bins[:, 1] > 0, is_rare)
    assert np.array_equal(bins[:, 2] > 0, ~is_rare)

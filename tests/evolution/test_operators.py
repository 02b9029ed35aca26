"""Seeded properties of the matrix operators."""

import numpy as np
import pytest

import deap_fs as fs
from deap_fs.evolution.operators import crossover, moves, mutation, selection, starts
from deap_fs.evolution.population import Population


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("select", [selection.tournament, selection.rank, selection.roulette])
def test_selection_prefers_the_fitter_also_below_zero(select, rng):
    counts = np.bincount(select(np.array([-np.inf, -9.0, -5.0, -1.0]), 5000, rng), minlength=4)
    assert (np.diff(counts) > 100).all()
    for level in (-np.inf, -3.0):
        assert set(select(np.full(4, level), 200, rng)) == {0, 1, 2, 3}


def test_bit_flip_changes_each_bit_at_the_stated_rate(rng):
    genomes = np.zeros((20_000, 20), dtype=bool)
    mutation.bit_flip(genomes, fs.Bits(20), rng, strength=2)
    assert genomes.mean(axis=0) == pytest.approx(0.1, abs=0.01)


def test_balanced_mutation_sets_as_many_bits_as_it_clears(rng):
    before = rng.random((5000, 2000)) < 0.01
    after = before.copy()
    mutation.balanced(after, fs.Masks(2000), rng, strength=4)
    assert [(after > before).sum() / 5000, (after < before).sum() / 5000] == pytest.approx([2, 2], abs=0.15)


def test_the_informed_start_favours_relevant_features_and_spans_the_sizes(rng):
    space = fs.Masks(400, relevance=np.arange(400))
    informed, sparse = (start(space, 1000, rng) for start in (starts.informed, starts.sparse))
    assert informed[:, -10:].mean() > 2 * sparse[:, -10:].mean()
    assert np.quantile(sparse.sum(axis=1), [0, 0.5, 1]) == pytest.approx([2, 28, 400], rel=0.15)


def test_the_speed_limit_clips_both_ways(rng):
    still = np.zeros(3)
    speeds = moves.accelerate(
        still, np.array([-5, -0.2, 5]), still, still, rng, inertia=1, cognitive=2, social=2, speed_limit=1
    )
    assert speeds.tolist() == [-1, -0.2, 1]


@pytest.mark.parametrize("case", range(20))
def test_repair_reaches_the_limits_and_spares_what_is_within_them(case):
    rng = np.random.default_rng(case)
    least = int(rng.integers(4, 12))
    space = fs.Masks(
        20,
        least,
        least + int(rng.integers(4)),
        required=[3],
        excluded=[5, 6],
        widths=rng.integers(1, 2 + case % 3, 20),
    )
    before = rng.random((200, 20)) < rng.random((200, 1))
    after = before.copy()
    space.repair(after, rng)
    assert ((after @ space.widths >= least) & (after @ space.widths <= space.max_features)).all()
    assert after[:, 3].all()
    assert not after[:, 5:7].any()
    assert (after == before)[space.feasible(before)].all()


@pytest.mark.parametrize(
    "named", [named for named in crossover.CROSSOVERS if named.name != "neuron"], ids=lambda named: named.name
)
def test_no_crossover_loses_a_gene(named, rng):
    before = rng.random((2, 300, 40)) < 0.3
    after = before.copy()
    named.function(*after, fs.Bits(40), rng)
    assert (after.sum(axis=0) == before.sum(axis=0)).all()
    changed = after[0] != before[0]
    assert changed.any(axis=0)[1:].all()
    if named.name == "half_uniform":
        assert (changed.sum(axis=1) == (before[0] != before[1]).sum(axis=1) // 2).all()
    if named.name == "size_preserving":
        assert (after.sum(axis=2) == before.sum(axis=2)).all()


@pytest.mark.parametrize(("operator", "cuts"), [(crossover.one_point, {1}), (crossover.two_point, {1, 2})])
def test_point_crossovers_exchange_runs(operator, cuts, rng):
    first = np.zeros((300, 9), dtype=bool)
    operator(first, ~first, fs.Bits(9), rng)
    assert set(np.diff(first).sum(axis=1)) == cuts


def test_swap_and_shift_keep_the_size_and_shift_stays_near(rng):
    before = rng.random((500, 60)) < rng.random((500, 1))
    for operator in (mutation.swap, mutation.shift):
        after = before.copy()
        operator(after, fs.Bits(60), rng, strength=5)
        assert (after.sum(axis=1) == before.sum(axis=1)).all()
        assert (after != before).any(axis=1).mean() > 0.6
    assert np.abs(after.cumsum(axis=1) - before.cumsum(axis=1)).max() == 1


def test_transfer_functions_have_the_published_values():
    at_minus_one = [
        moves.TRANSFERS[name](np.array(-1.0)) for name in ("s1", "s2", "s3", "s4", "v1", "v2", "v3", "v4")
    ]
    assert at_minus_one == pytest.approx(
        [0.1192, 0.2689, 0.3775, 0.4174, 0.7899, 0.7616, 0.7071, 0.6391], abs=1e-4
    )


def test_sticky_bits_flip_with_the_published_chances(rng):
    swarm = Population.of(np.zeros((20_000, 4), dtype=bool))
    swarm.trait("speed")[:, 3] = 1
    bests, leaders = (Population.of(np.tile(np.arange(4) == gene, (20_000, 1))) for gene in (1, 2))
    moves.sticky(
        swarm, bests, leaders, fs.Bits(4), rng, inertia=0.1, cognitive=0.25, social=0.5, stickiness=50
    )
    assert swarm.genomes.mean(axis=0) == pytest.approx([0, 0.25, 0.5, 0.1], abs=0.01)
    assert (swarm.traits["speed"][:, 1] == np.where(swarm.genomes[:, 1], 0, 0.02)).all()

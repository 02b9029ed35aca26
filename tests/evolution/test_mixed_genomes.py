"""Integers, choices and joint genomes, in our loop and in DEAP's."""

import itertools
import pickle
import random

import numpy as np
import pytest
from deap import algorithms, tools
from sklearn.svm import SVC

import deap_fs as fs
from deap_fs.spaces.bit_weights import BitWeights
from deap_fs.spaces.real_weights import RealWeights

SPACE = fs.Joint(
    mask=fs.Masks(40, 2, 12, required=[0], excluded=[39]),
    rate=fs.Reals(2, 0, 1),
    depth=fs.Integers(2, -3, 20),
    kernel=fs.Choice(["linear", None, ("poly", 3)]),
)


def loss(genomes):
    parts = SPACE.split(genomes)
    wrong = (parts["mask"] != (np.arange(40) < 5)).sum(axis=1)
    tuning = ((parts["rate"] - 0.3) ** 2).sum(axis=1) + 0.1 * abs(parts["depth"] - [20, 4]).sum(axis=1)
    return wrong + tuning + np.array([each is not None for each in parts["kernel"]])


def toolbox_for(strategy, space=None, seed=0):
    if space is None:
        return fs.make_toolbox(fs.Objective(loss, SPACE, minimize=True), strategy, seed=seed)
    return fs.make_toolbox(fs.Objective(lambda genomes: genomes.sum(axis=1), space), strategy, seed=seed)


def candidates_of(toolbox, budget=300):
    archive = fs.Archive()
    fs.run(toolbox, budget, observers=[archive])
    return archive.genomes


def test_split_gives_each_part_its_own_type_and_join_undoes_it():
    genomes = SPACE.sample(30, np.random.default_rng(0))
    parts = SPACE.split(genomes)
    assert [(each.dtype.kind, each.shape) for each in parts.values()] == [
        ("b", (30, 40)), ("f", (30, 2)), ("i", (30, 2)), ("O", (30,)),
    ]  # fmt: skip
    assert np.array_equal(SPACE.join(**parts), genomes)
    for genome in genomes:
        assert np.array_equal(SPACE.join(**SPACE.split(genome)), genome)
    assert SPACE.join(**SPACE.split(genomes[:0])).shape == (0, SPACE.size)


def test_a_part_that_is_given_once_serves_all_rows():
    genomes = SPACE.join(mask=np.eye(40)[:3], rate=[0, 1], depth=[1, 2], kernel=("poly", 3))
    assert genomes[:, 40:].tolist() == [[0, 1, 1, 2, 2]] * 3


@pytest.mark.parametrize(
    "options",
    [
        [1, 1.0, True, "1"],
        [(1, 2), (3, 4)],
        [[1], [1, 2]],
        [SVC(), SVC(C=2), None],
        [np.zeros(2), np.ones(2)],
        [0.5, float("nan")],
        [2**70, 1],
        [{"a": 1}, len],
        ["only"],
    ],
    ids=lambda options: type(options[0]).__name__,
)
def test_options_come_back_as_they_were_given(options):
    space = fs.Joint(option=fs.Choice(options))
    genomes = np.arange(len(options))[::-1, None]
    chosen = space.split(genomes)["option"]
    assert all(one is other for one, other in zip(chosen, options[::-1], strict=True)) or len(options) == 1
    assert np.array_equal(space.join(option=chosen), genomes)
    assert space.split(genomes[0])["option"] is options[-1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fs.Integers(2, 5, 4), "low must not be above high"),
        (lambda: fs.Integers(2, 0.5, 4), "whole numbers"),
        (lambda: fs.Integers(2, 0, np.inf), "whole numbers"),
        (lambda: fs.Integers(2, 0, [1, 2, 3]), "one number or 2"),
        (lambda: fs.Integers(1, 0, 3).matrix([1.5]), "whole number"),
        (lambda: fs.Choice([]), "at least one option"),
        (lambda: fs.Choice("abc"), "list of options"),
        (lambda: fs.Choice({"a", "b"}), "list of options"),
        (fs.Joint, "at least one part"),
        (lambda: fs.Joint(k=[1, 3]), "must be a space"),
        (lambda: fs.Joint(inner=SPACE), "Joint itself"),
        (lambda: fs.Joint(**{"a%b": fs.Bits(2)}), "words and numbers"),
        (lambda: SPACE.join(mask=np.ones(40)), "needs the parts"),
        (lambda: SPACE.join(mask=np.ones(40), rate=[0, 0], depth=[0, 0], kernel="rbf"), "'kernel'.*'rbf'"),
        (lambda: SPACE.join(mask=np.eye(40), rate=np.eye(2), depth=[0, 0], kernel=None), "equally many rows"),
    ],
)
def test_bad_spaces_and_parts_are_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


@pytest.mark.parametrize("strategy", ["ga", "pso"])
def test_a_search_finds_every_part_and_evaluates_only_feasible_genomes(strategy):
    archive = fs.Archive()
    result = fs.run(toolbox_for(strategy), 3000, observers=[archive])
    assert result.fitness < 0.01
    assert SPACE.feasible(archive.genomes).all()
    assert result.history.iloc[-1][["size_best", "mask.size_best"]].tolist() == [5, 5]


def simple(toolbox):
    algorithms.eaSimple(toolbox.population(n=60), toolbox, 0.7, 0.4, ngen=10**6, verbose=False)


def plus(toolbox):
    algorithms.eaMuPlusLambda(toolbox.population(n=40), toolbox, 40, 40, 0.5, 0.5, 10**6, verbose=False)


def swarm(toolbox):
    particles = toolbox.population(n=30)
    while True:
        for particle, values in zip(particles, toolbox.map(toolbox.evaluate, particles), strict=True):
            particle.fitness.values = values
            if particle.best is None or particle.best.fitness <= particle.fitness:
                particle.best = toolbox.clone(particle)
        leader = tools.selBest([particle.best for particle in particles], 1)[0]
        for particle in particles:
            toolbox.move(particle, leader)


@pytest.mark.parametrize("loop", [fs.Loop(simple), fs.Loop(plus), fs.Loop(swarm, "pso")], ids=repr)
def test_deaps_loops_find_every_part(loop):
    result = fs.run(toolbox_for(loop), 3000)
    assert result.fitness < 0.5
    assert not result.failures
    assert "mask: " in result.parameters["operators"].get("move", result.parameters["operators"].get("mate"))


@pytest.mark.parametrize(
    "strategy", [fs.GA(), fs.PSO(), fs.NSGA2(), fs.RandomSearch(), fs.GA.textbook()], ids=repr
)
def test_each_part_has_the_settings_that_it_has_alone(strategy):
    neurons = np.arange(6)
    parts = SPACE.parts | {
        "weights": RealWeights(30, -1, 1),
        "coded": BitWeights(neurons, np.ones(6), 8, 4, True),
    }
    together = toolbox_for(strategy, fs.Joint(**parts)).search.strategy.get_params()
    by_part = {setting: values for setting, values in together.items() if isinstance(values, dict)}
    assert "start" in by_part
    for name, part in parts.items():
        alone = toolbox_for(strategy, part).search.strategy.get_params()
        assert {setting: values.get(name) for setting, values in by_part.items()} == {
            setting: alone[setting] for setting in by_part
        }
    assert len(candidates_of(toolbox_for(strategy, fs.Joint(**parts)), 400)) == 400


@pytest.mark.parametrize(
    "strategy",
    [
        fs.GA(20, crossover={"weights": "neuron"}),
        fs.PSO(20),
        fs.Loop(simple),
        fs.Loop(plus, fs.GA(mutation="self_adaptive")),
        fs.Loop(swarm, "pso"),
    ],
    ids=["GA", "PSO", "simple", "plus", "swarm"],
)
def test_network_weights_are_a_part_in_every_loop(strategy):
    neurons = np.arange(6) // 2
    weights = RealWeights(6, -1, 1, units=neurons)
    space = fs.Joint(mask=fs.Masks(9), weights=weights, coded=BitWeights(neurons, np.ones(6), 8, 4, True))
    history = fs.run(toolbox_for(strategy, space), 400).history
    assert history["fitness_mean"].iloc[-1] > history["fitness_mean"].iloc[0] + 2
    assert not history["failures"].any()


def test_a_mask_starts_as_it_does_alone():
    mask = fs.Masks(2000, relevance=np.arange(2000))
    mask.largest_start = 60
    space = fs.Joint(mask=mask, k=fs.Choice([1, 3, 5]))
    first = space.split(candidates_of(toolbox_for(fs.GA(unique=False), space), 50))["mask"]
    assert np.array_equal(first, candidates_of(toolbox_for(fs.GA(unique=False), mask), 50))


def test_parts_mutate_independently_at_their_own_rates():
    space = fs.Joint(a=fs.Choice(range(9)), b=fs.Choice(range(9)), c=fs.Choice(range(9)))
    rates = {"a": 0.5, "b": 0.1, "c": 0.0}
    strategy = fs.GA(
        4000, start=lambda space, count, rng: np.zeros((count, 3)), unique=False, crossover_rate=0
    )
    is_changed = candidates_of(toolbox_for(strategy.set_params(mutation_rate=rates), space), 8000)[4000:] > 0
    assert is_changed.mean(axis=0) == pytest.approx([0.5, 0.1, 0.0], abs=0.025)
    assert is_changed[:, :2].all(axis=1).mean() == pytest.approx(0.05, abs=0.015)


def test_deaps_mutate_can_change_the_mask_and_leave_the_choice():
    toolbox = toolbox_for("ga")
    parent = toolbox.individual()
    children = np.array([toolbox.mutate(toolbox.clone(parent))[0] for _ in range(300)])
    is_changed = children != parent
    assert (is_changed[:, :40].any(axis=1) & ~is_changed[:, 40:].any(axis=1)).mean() > 0.1
    assert is_changed[:, 40:].any(axis=0).all()


def test_a_strategy_that_holds_ours_keeps_the_rates_of_the_parts():
    class Holder(fs.Strategy):
        def configure(self, space):
            self.inner = fs.GA()
            self.inner.configure(space)

        def register(self, toolbox):
            self.inner.register(toolbox)

        def ask(self, context):
            return self.inner.ask(context)

        def tell(self, context, genomes, fitness):
            self.inner.tell(context, genomes, fitness)

    assert np.array_equal(candidates_of(toolbox_for(Holder())), candidates_of(toolbox_for("ga")))


def test_many_choices_share_their_default_rate():
    space = fs.Joint(**{f"c{number}": fs.Choice(range(5)) for number in range(12)})
    rates = toolbox_for(fs.GA(mutation_rate={"c0": 0.5}), space).search.strategy.mutation_rate
    assert list(rates.values()) == [0.5] + [0.05] * 11


def test_a_function_of_one_genome_gets_the_options_themselves():
    space = fs.Joint(x=fs.Reals(2, -1, 1), reduce=fs.Choice([min, sum, max]))

    def height(genome):
        parts = space.split(genome)
        return parts["reduce"](parts["x"])

    result = fs.run(fs.make_toolbox(fs.Objective(height, space, vectorized=False), seed=0), 500)
    assert space.split(result.best)["reduce"] is sum
    assert (space.low.tolist(), space.high.tolist()) == ([-1, -1, 0], [1, 1, 2])


def test_a_choice_has_no_order_and_integers_have():
    def mutants(space, gene):
        toolbox = toolbox_for("ga", space)
        return np.array([toolbox.mutate([gene])[0][0] for _ in range(2000)])

    counts = np.bincount(mutants(fs.Choice(range(11)), 5))
    assert counts[5] == 0
    assert np.delete(counts, 5) == pytest.approx(200, rel=0.25)
    steps = np.bincount(abs(mutants(fs.Integers(1, 0, 10), 5) - 5))
    assert steps[0] == 0
    assert steps[1] > 2 * steps[3]


@pytest.mark.parametrize("strategy", ["ga", "pso", "random"])
def test_a_small_space_is_exhausted_with_both_bounds(strategy):
    space = fs.Joint(n=fs.Integers(2, [-1, 3], [2, 3]), c=fs.Choice(["a", "b", "c"]), mask=fs.Masks(2))
    toolbox = toolbox_for(strategy, space)
    expected = {
        (n, 3, c, *mask) for n, c, mask in itertools.product(range(-1, 3), range(3), [(0, 1), (1, 0), (1, 1)])
    }
    assert set(map(tuple, candidates_of(toolbox, 10_000).tolist())) == expected
    assert toolbox.search.exhausted


@pytest.mark.parametrize("strategy", ["ga", "pso", "de"])
def test_integers_alone_reach_their_bounds(strategy):
    problem = fs.Objective(lambda n: abs(n - [-7, 11, 90]).sum(axis=1), fs.Integers(3, -7, 90), minimize=True)
    best = fs.run(fs.make_toolbox(problem, strategy, seed=0), 3000, target=0).best
    assert best.dtype == int
    assert best.tolist() == [-7, 11, 90]


def test_integer_individuals_take_deaps_operators_and_pickle():
    random.seed(0)
    toolbox = toolbox_for("ga", fs.Integers(5, 0, 9))
    toolbox.register("mutate", tools.mutUniformInt, low=0, up=9, indpb=0.2)
    population, _ = algorithms.eaSimple(toolbox.population(), toolbox, 0.6, 0.3, 30, verbose=False)
    best = pickle.loads(pickle.dumps(tools.selBest(population, 1)[0]))
    assert list(best) == [9] * 5


class Gaussian(fs.Strategy):
    """It knows nothing of the space."""

    def ask(self, context):
        centre = context.memory.setdefault("centre", context.sample(1)[0].astype(float))
        return context.rng.normal(centre, 0.6, (20, len(centre)))

    def tell(self, context, genomes, fitness):
        context.memory["centre"] = genomes[fitness.argmax()].astype(float)


ORDERED = fs.Joint(x=fs.Reals(2, -1, 1), n=fs.Integers(3, 0, 50))
EVERY_SPACE = [SPACE, fs.Integers(4, -9, 9), fs.Choice(range(900))]


@pytest.mark.parametrize(
    ("strategy", "spaces"),
    [
        (fs.GA(20), EVERY_SPACE),
        (fs.PSO(20), EVERY_SPACE),
        (fs.GA(20, local_search=0.2, restart_after=2, mutation={"rate": "self_adaptive"}), [SPACE]),
        (fs.GA(20, elitism=1, mutation_rate={"mask": lambda progress: 1 - progress}), [SPACE]),
        (fs.NSGA2(20), [SPACE]),
        (fs.RandomSearch(20), [SPACE]),
        (Gaussian(), EVERY_SPACE),
        (fs.DE(20), [ORDERED]),
        (fs.CMAES(), [fs.Joint(x=fs.Reals(2, -1, 1), y=fs.Reals(1, 0, 9))]),
    ],
    ids=lambda each: type(each).__name__,
)
def test_the_contract_of_a_strategy_holds(strategy, spaces):
    fs.testing.check_strategy(strategy, spaces)


def test_nsga2_trades_the_score_against_the_size_of_the_mask():
    front = fs.run(toolbox_for("nsga2"), 2000).front
    assert front.sizes.tolist() == SPACE.split(front.genomes)["mask"].sum(axis=1).tolist() == [2, 3, 4, 5]


def passing(function):
    return lambda *individuals: function(*individuals)


@pytest.mark.parametrize(
    ("strategy", "alias"), [("ga", "mutate"), ("ga", "mate"), ("ga", "select"), ("pso", "move")]
)
def test_a_decorator_changes_nothing(strategy, alias):
    space = fs.Joint(bits=fs.Bits(60), n=fs.Integers(2, 0, 9), c=fs.Choice([1, 2, 3]))
    toolbox = toolbox_for(strategy, space)
    toolbox.decorate(alias, passing)
    assert np.array_equal(candidates_of(toolbox), candidates_of(toolbox_for(strategy, space)))


def test_a_function_for_one_part_gets_that_part_alone():
    seen = set()

    def top(genomes, space, rng, strength=1):
        seen.add((genomes.dtype.kind, genomes.shape[1], space, strength))
        genomes[:] = space.high

    result = fs.run(toolbox_for(fs.GA(mutation={"depth": top}, mutation_strength={"depth": 7})), 200)
    assert seen == {("i", 2, SPACE.parts["depth"], 7)}
    assert result.parameters["strategy.mutation"]["depth"].endswith("top")
    assert result.parameters["strategy.mutation"]["mask"] == "balanced"


def test_a_function_without_a_part_gets_whole_genomes():
    seen = set()
    fs.run(toolbox_for(fs.GA(mutation=lambda genomes, space, rng: seen.add((genomes.shape[1], space)))), 200)
    assert seen == {(SPACE.size, SPACE)}


def test_a_single_name_or_value_goes_to_the_parts_that_it_suits():
    parameters = toolbox_for(fs.GA(mutation="swap", mutation_scale=0.3)).search.parameters
    assert list(parameters["strategy.mutation"].values()) == ["swap", "gaussian", "creep", "resample"]
    assert parameters["strategy.mutation_scale"] == {"rate": 0.3, "depth": 0.3}


def test_a_slot_takes_operators_and_settings_by_part():
    toolbox = toolbox_for("ga")
    silent = {"rate": 0, "depth": 0, "kernel": 0}
    toolbox.register("mutate", fs.Mutation({"mask": "swap"}, toolbox, strength=silent))
    parent = toolbox.individual()
    children = np.array([toolbox.mutate(toolbox.clone(parent))[0] for _ in range(20)])
    assert (children != parent)[:, :40].any()
    assert not (children != parent)[:, 40:].any()


@pytest.mark.parametrize(
    ("strategy", "space", "message"),
    [
        (fs.GA(mutation={"msk": "swap"}), SPACE, "names the part 'msk'"),
        (fs.GA(mutation_rate={"msk": 0.1}), SPACE, "names the part 'msk'"),
        (fs.GA(mutation={"kernel": "creep"}), SPACE, "part 'kernel'.*'resample'"),
        (fs.GA(mutation="swap"), ORDERED, "suits no part"),
        (fs.GA(crossover="neuron"), SPACE, "suits no part"),
        (fs.GA(mutation_rate={"mask": 2}), SPACE, "part 'mask': mutation_rate"),
        (fs.GA(mutation_scale={"mask": 0.1}), SPACE, "part 'mask': mutation_scale has no effect"),
        (fs.GA(mutation=lambda genomes, space, rng: None, mutation_rate={"mask": 1}), SPACE, "whole genomes"),
        (fs.GA(screening=4), ORDERED, "screening is for masks"),
        (fs.GA(screening=4), fs.Integers(3, 0, 9), "screening is for masks"),
        (fs.GA(mutation_rate={"mask": 0.1}), fs.Masks(9), "mutation_rate"),
        (fs.GA(population_size={"mask": 9}), SPACE, "population_size"),
        (fs.PSO(stickiness=3), SPACE, "stickiness has no effect"),
        (fs.DE(), SPACE, "part 'mask' are bits"),
        (fs.DE(), fs.Choice([1, 2]), "are choices"),
        (fs.CMAES(), ORDERED, "part 'n' are integers"),
        (fs.ISBPSO(), SPACE, "needs a space of bits, not Joint"),
        (fs.CompetitiveSwarm(), SPACE, "needs a space of bits, not Joint"),
        ("forward", SPACE, "needs a space of masks, not Joint"),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_what_cannot_take_effect_is_refused(strategy, space, message):
    with pytest.raises(ValueError, match=message):
        toolbox_for(strategy, space)


def test_a_checkpoint_of_other_options_is_refused(tmp_path):
    def run(options):
        space = fs.Joint(x=fs.Reals(1, 0, 1), c=fs.Choice(options))
        fs.run(toolbox_for("ga", space), 100, checkpoint=tmp_path / "search.npz")

    run([SVC(), None])
    with pytest.raises(ValueError, match=r"parts\.c\.options"):
        run([SVC(C=3), None])

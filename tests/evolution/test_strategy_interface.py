"""A user's strategy, operator or loop works wherever ours do."""

import pickle
import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, tools
from own_strategies import PBIL, DifferentialEvolution, simple_loop
from samples import classes, course, knn_problem, ones, quantities, search
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import deap_fs as fs

ONES = fs.Objective(ones, fs.Bits(30))
SPHERE = fs.Objective(lambda x: (x**2).sum(axis=1), fs.Reals(4, -5, 5), minimize=True)


@pytest.mark.parametrize(
    "strategy",
    [
        fs.GA(20),
        fs.GA(20, restart_after=2, local_search=0.2),
        fs.GA.textbook(),
        fs.PSO(20),
        fs.PSO.textbook(),
        fs.PSO.sticky(),
        fs.NSGA2(20),
        fs.ISBPSO(10, horizon=20),
        fs.CompetitiveSwarm(20),
        fs.RandomSearch(),
        fs.ForwardSelection(10),
        fs.TopRanked(),
        PBIL(),
        DifferentialEvolution(),
        fs.Loop(simple_loop),
    ],
    ids=repr,
)
def test_the_contract_holds(strategy):
    fs.testing.check_strategy(strategy)


class DrawsGlobally(fs.Strategy):
    def ask(self, context):
        return np.random.rand(20, context.space.size) < 0.5  # noqa: NPY002


class DrawsUnseeded(fs.Strategy):
    def ask(self, context):
        return np.random.default_rng().random((20, context.space.size)) < 0.5


class CountsOnItself(PBIL):
    calls = 0

    def ask(self, context):
        self.calls += 1
        return super().ask(context)


class AppendsToItself(PBIL):
    def __init__(self):
        super().__init__()
        self.seen = []

    def tell(self, context, genomes, fitness):
        self.seen.append(fitness.max())


class Forgets(PBIL):
    def __init__(self, speed=1):
        super().__init__()


class KeepsAnObject(PBIL):
    def tell(self, context, genomes, fitness):
        context.memory["model"] = GaussianNB()


class Averages(fs.Strategy):
    def ask(self, context):
        return context.memory.get("mean", 0) + context.rng.normal(size=(20, context.space.size))

    def tell(self, context, genomes, fitness):
        context.memory["mean"] = fitness @ genomes / fitness.sum()


class WrongShape(fs.Strategy):
    def ask(self, context):
        return np.zeros((5, 3))


@pytest.mark.parametrize(
    ("kind", "rule"),
    [
        (DrawsGlobally, "Use context.rng"),
        (DrawsUnseeded, "one seed gives two results"),
        (CountsOnItself, "changes self.calls"),
        (AppendsToItself, "changes the strategy's own attributes"),
        (Forgets, "must store its argument as self.speed"),
        (KeepsAnObject, "memory/model has a GaussianNB"),
        (Averages, "after a failure"),
        (WrongShape, "WrongShape.ask returned genomes that do not suit"),
    ],
)
def test_the_contract_names_what_a_strategy_breaks(kind, rule):
    with pytest.raises(AssertionError, match=rule):
        fs.testing.check_strategy(kind())


def test_the_loop_repairs_what_is_asked_for_and_leaves_the_strategys_memory_alone():
    class Stubborn(fs.Strategy):
        def ask(self, context):
            return context.memory.setdefault("all", np.ones((4, 20), dtype=bool))

        def tell(self, context, genomes, fitness):
            assert context.memory["all"].all()
            assert genomes.sum(axis=1).tolist() == [5] * 4
            genomes[:] = False

    archive = fs.Archive()
    assert search(knn_problem(max_features=5), Stubborn(), 12, observers=[archive]).failures == 0
    assert archive.genomes.sum(axis=1).tolist() == [5] * 12


@pytest.mark.parametrize(
    ("horizon", "expected"),
    [(None, [0, 1 / 60, 2 / 60, 3 / 60]), (2, [0, 0.5, 1, 1]), ("budget", [0, 1 / 3, 2 / 3, 1])],
)
@pytest.mark.parametrize("kind", [PBIL, DifferentialEvolution])
def test_progress_runs_over_the_horizon(kind, horizon, expected):
    seen = []

    class Watching(kind):
        def ask(self, context):
            seen.append(context.progress)
            return super().ask(context)

    search(SPHERE, Watching().set_params(horizon=horizon), 80)
    assert seen == pytest.approx(expected)


def test_memory_comes_back_from_a_checkpoint_with_its_types():
    values = {"n": 3, "x": np.float32(0.5), "flag": True, "list": [(1, "a"), np.arange(2)], "map": {2: None}}
    seen = []

    class Keeping(PBIL):
        def tell(self, context, genomes, fitness):
            seen.append(repr({name: context.memory.get(name) for name in values}))
            context.memory.update(values)

    search(ONES, Keeping(), 20, checkpoint="search.npz")
    search(ONES, Keeping(), 40, checkpoint="search.npz")
    assert seen[-1] == repr(values)


def test_an_interruption_in_mid_generation_leaves_the_memory_of_the_one_before():
    class Interrupted(PBIL):
        at = 3

        def tell(self, context, genomes, fitness):
            super().tell(context, genomes, fitness)
            if context.generation == self.at:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(ONES, Interrupted(), checkpoint="search.npz")
    Interrupted.at = None
    assert course(search(ONES, Interrupted(), checkpoint="search.npz")) == course(search(ONES, PBIL()))


@pytest.mark.parametrize("strategy", [PBIL(), fs.Loop(simple_loop)], ids=repr)
def test_estimators_and_studies_take_it_in_any_process(strategy):
    X, y = classes(80, 10)
    selector = fs.EvolutionarySelector(GaussianNB(), strategy, budget=90, random_state=0)
    assert selector.fit(X, y).history_["evaluations"].max() == 90
    committee = fs.SubsetCommitteeClassifier(GaussianNB(), strategy, budget=40, n_searches=2, random_state=0)
    assert committee.fit(X, y).score(X, y) > 0.8
    network = fs.EvolvedMLPRegressor(2, strategy=strategy, budget=100, encoding="gray")
    assert network.fit(*quantities(30, 3)).n_evaluations_ == 100

    def table(**options):
        study = fs.compare(selector, {"mine": strategy, "ga": "ga"}, X, y, 2, 0, tracking=False, **options)
        return study.table.drop(columns="seconds")

    assert set(table()["evaluations"]) == {90}
    assert table().equals(table(n_jobs=2))


def test_an_estimator_seeds_the_global_generators_for_a_users_code_and_restores_them():
    def history():
        return (
            fs.EvolutionarySelector(GaussianNB(), DrawsGlobally(), 60, random_state=0)
            .fit(*classes())
            .history_
        )

    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first = history()
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002
    np.random.rand()  # noqa: NPY002
    assert first["fitness_mean"].equals(history()["fitness_mean"])


class Gentle(fs.GA):
    def __init__(self, rate=0.2):
        super().__init__(population_size=12, mutation_rate=rate, elitism=1)
        self.rate = rate


def test_a_subclass_with_its_own_init_keeps_its_settings():
    def plain(**settings):
        return course(search(ONES, fs.GA(12, **{"mutation_rate": 0.2, "elitism": 1} | settings)))

    assert course(search(ONES, clone(Gentle()))) == plain()
    assert course(search(ONES, Gentle().set_params(elitism=3).set_params(rate=0.9))) == plain(
        mutation_rate=0.9, elitism=3
    )
    selector = fs.EvolutionarySelector(GaussianNB(), Gentle(0.4), budget=24).set_params(strategy__screening=2)
    assert clone(selector).fit(*classes()).history_["evaluations"].tolist() == [12, 24]
    assert clone(selector).strategy.mutation_rate == 0.4


def test_a_subclass_of_ours_gets_a_matrix_from_ask():
    class Pinned(fs.PSO):
        def ask(self, context):
            genomes = super().ask(context)
            genomes[:, 0] = 1.0
            return genomes

    assert search(SPHERE, Pinned(20), 2000).best == pytest.approx([1, 0, 0, 0], abs=0.02)


def test_strategies_take_functions_and_pass_them_their_settings():
    strengths = []

    def flip(genomes, space, rng, strength=1):
        strengths.append(strength)
        genomes ^= rng.random(genomes.shape) < strength / space.size

    def swap_halves(first, second, space, rng):
        first[:, :15], second[:, :15] = second[:, :15].copy(), first[:, :15].copy()

    def fittest(fitness, k, rng):
        return np.resize(np.argsort(-fitness)[:5], k)

    def zeros(space, count, rng):
        return np.zeros((count, space.size))

    strategy = fs.GA(20, mutation=flip, crossover=swap_halves, selection=fittest, start=zeros, unique=False)
    result = search(ONES, strategy.set_params(mutation_strength=(3, 1), horizon=2), 2000)
    assert (result.history["fitness_best"][0], result.fitness) == (0, 30)
    assert strengths[:4] == [3, 2, 1, 1]
    assert result.parameters["strategy.mutation"].endswith("flip")

    def pull(swarm, bests, leaders, space, rng, social=1.0):
        swarm.genomes += social * rng.random(swarm.genomes.shape) * (leaders.genomes - swarm.genomes)

    assert search(SPHERE, fs.PSO(move=pull, social=2.5), 2000).fitness < 1e-6


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (fs.GA(mutation=partial(tools.mutFlipBit, indpb=0.1)), r"function of \(genomes, space, rng\)"),
        (fs.GA(selection=tools.selTournament), "in the toolbox instead"),
        (fs.GA(mutation=lambda genomes, space, rng: None, mutation_strength=2), "has no effect"),
        (fs.GA(mutation=lambda genomes, space, rng, rate: None), "needs 'rate'"),
        (PBIL, "not its class"),
        (simple_loop, r"Loop\(function\)"),
    ],
)
def test_what_cannot_run_is_refused_at_once(strategy, message):
    with pytest.raises(ValueError, match=message):
        fs.make_toolbox(ONES, strategy)


def test_a_list_or_a_tuple_like_the_default_is_no_schedule():
    seen = []

    def mutate(genomes, space, rng, columns, bounds=(0, 1), rate=0.5):
        seen.append((columns, bounds, rate))

    toolbox = fs.make_toolbox(ONES, fs.GA(unique=False), seed=0)
    toolbox.register("mutate", fs.Mutation(mutate, toolbox, columns=[3, 7], bounds=(2, 4), rate=(1, 0)))
    fs.run(toolbox, 100)
    assert seen == [([3, 7], (2, 4), 1)]


def one_by_one(toolbox):
    best = toolbox.individual()
    best.fitness.values = toolbox.evaluate(best)
    while True:
        try:
            (child,) = toolbox.mutate(toolbox.clone(best))
            child.fitness.values = toolbox.evaluate(child)
        except Exception:  # the budget must end even a loop that swallows errors
            continue
        best = max(child, best, key=lambda individual: individual.fitness)


@pytest.mark.parametrize(
    "loop", [simple_loop, one_by_one, partial(algorithms.eaGenerateUpdate, ngen=10**6, verbose=False)]
)
def test_a_loop_meets_its_budget_is_recorded_and_repeats(loop):
    handed = []
    problem = fs.Objective(lambda bits: handed.extend(bits) or ones(bits), fs.Bits(60))
    toolbox = fs.make_toolbox(problem, fs.Loop(loop), seed=1)
    slots = dict(vars(toolbox))
    archive = fs.Archive()
    result = fs.run(toolbox, 333, observers=[archive])
    assert (result.evaluations, result.stop_reason) == (333, "budget")
    assert np.array_equal(archive.genomes, handed)
    assert result.fitness == archive.fitness.max() == result.best.sum() > 40
    assert 5 < len(result.history) < 40
    assert vars(toolbox) == slots
    assert course(fs.run(toolbox, 333)) == course(result)
    assert fs.run(toolbox, 333, target=38).stop_reason == "target"


def test_a_loop_names_what_ran_and_refuses_what_it_cannot_do():
    parameters = search(ONES, fs.Loop(simple_loop), 50).parameters
    assert (parameters["strategy"], parameters["strategy.function"]) == ("Loop", "simple_loop")
    assert parameters["replaced_slots"] == {"select": "selTournament(tournsize=3)", "mate": "cxTwoPoint"}
    assert parameters["operators"]["mutate"] == "bit_flip(strength=1.0)"
    short = fs.Loop(lambda toolbox: toolbox.map(toolbox.evaluate, toolbox.population(n=7)))
    assert (search(ONES, short).evaluations, search(ONES, short).stop_reason) == (7, "exhausted")
    with pytest.raises(ValueError, match="evaluated nothing"):
        search(ONES, fs.Loop(lambda toolbox: None))
    with pytest.raises(ValueError, match="cannot have a checkpoint"):
        search(ONES, fs.Loop(simple_loop), checkpoint="search.npz")
    with pytest.raises(ValueError, match="other processes"):
        search(ONES, fs.Loop(lambda toolbox: pickle.dumps(toolbox.evaluate)))


def test_observers_are_told_of_the_start_and_cannot_change_the_search():
    starts = []

    class Vandal:
        def start_search(self, course):
            starts.append(course.search.problem)

        def __call__(self, generation):
            generation.statistics["fitness_best_so_far"] = -1
            generation.measures.clear()
            for values in (*generation.traits.values(), generation.population, generation.candidates):
                with pytest.raises(ValueError, match="read-only"):
                    values[...] = 0
            generation.traits.clear()
            for individual in generation.individuals():
                individual.speed = None
            with pytest.raises(AttributeError):
                generation.fitness = 0

    assert course(search(SPHERE, "pso", observers=[Vandal()], target=1e-9)) == course(search(SPHERE, "pso"))
    assert starts == [SPHERE]

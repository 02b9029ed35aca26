"""Network weights evolved by the peers. Runs in their environment."""

import time

import numpy as np


def _standard(values):
    values = np.array(values)
    return (values - values.mean(axis=0)) / values.std(axis=0)


def pyswarms_rate(X, y, hidden, population, generations):
    """Evaluations per CPU second of GlobalBestPSO, with the quicker of two NumPy forward passes."""
    from pyswarms.single import GlobalBestPSO

    X, y = _standard(X), _standard(y)
    inputs = X.shape[1]
    cuts = np.cumsum([inputs * hidden, hidden, hidden])

    def one_by_one(swarm):
        a, b, c = cuts
        return np.array(
            [
                np.mean((np.tanh(X @ w[:a].reshape(inputs, hidden) + w[a:b]) @ w[b:c] + w[c] - y) ** 2)
                for w in swarm
            ]
        )

    def all_at_once(swarm):
        first, biases, second, bias = np.split(swarm, cuts, axis=1)
        units = np.tanh(X @ first.reshape(-1, inputs, hidden) + biases[:, None])
        return np.mean(((units @ second[..., None])[..., 0] + bias - y) ** 2, axis=1)

    def rate(loss, generations):
        started = time.process_time()
        options = {"w": 0.7298, "c1": 1.49618, "c2": 1.49618}
        GlobalBestPSO(population, int(cuts[-1]) + 1, options).optimize(loss, generations, verbose=False)
        return population * generations / (time.process_time() - started)

    return rate(max(one_by_one, all_at_once, key=lambda loss: max(rate(loss, 3), rate(loss, 3))), generations)


def pygad_rate(X, y, hidden, population, generations):
    """Fitness calls per CPU second of `gann`, with logistic units."""
    import pygad
    import pygad.gann
    import pygad.nn

    X, y, calls = _standard(X), _standard(y), []
    started = time.process_time()
    nets = pygad.gann.GANN(population, X.shape[1], 1, [hidden], "None", "sigmoid")

    def fitness(ga, solution, index):
        calls.append(index)
        outputs = pygad.nn.predict(nets.population_networks[index], X, problem_type="regression")
        return -np.mean((np.ravel(outputs) - y) ** 2)

    def update(ga):
        nets.update_population_trained_weights(
            pygad.gann.population_as_matrices(nets.population_networks, ga.population)
        )

    pygad.GA(
        num_generations=generations,
        num_parents_mating=population // 2,
        initial_population=pygad.gann.population_as_vectors(nets.population_networks),
        fitness_func=fitness,
        on_generation=update,
        suppress_warnings=True,
    ).run()
    return len(calls) / (time.process_time() - started)

"""Algorithms as a user writes them, from public names alone."""

import numpy as np
from deap import algorithms, tools

import deap_fs as fs


class PBIL(fs.Strategy):
    def __init__(self, population_size=20, rate=0.1):
        self.population_size = population_size
        self.rate = rate

    def ask(self, context):
        chances = context.memory.setdefault("chances", np.full(context.space.size, 0.5))
        return context.rng.random((self.population_size, len(chances))) < chances

    def tell(self, context, genomes, fitness):
        context.memory["chances"] += self.rate * (genomes[fitness.argmax()] - context.memory["chances"])


class DifferentialEvolution(fs.Strategy):
    """It keeps and changes the very matrices that it is told."""

    def __init__(self, size=20):
        self.size = size

    def ask(self, context):
        if context.generation == 0:
            return context.sample(self.size)
        agents = context.memory["agents"]
        a, b, c = agents[context.rng.integers(self.size, size=(3, self.size))]
        return np.where(context.rng.random(agents.shape) < 0.9, a + 0.6 * (b - c), agents)

    def tell(self, context, genomes, fitness):
        agents = context.memory.setdefault("agents", genomes)
        scores = context.memory.setdefault("scores", fitness)
        improved = fitness > scores
        agents[improved] = genomes[improved]
        scores[improved] = fitness[improved]
        context.memory["wins"] = context.memory.get("wins", 0) + int(improved.sum())


def simple_loop(toolbox):
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("select", tools.selTournament, tournsize=3)
    algorithms.eaSimple(toolbox.population(n=20), toolbox, 0.6, 0.4, 10**6, verbose=False)

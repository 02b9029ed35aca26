"""All that knows DEAP: its individuals, and the objects that we register in a toolbox."""

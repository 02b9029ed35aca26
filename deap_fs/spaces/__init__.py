"""What a genome is, and what a problem over genomes offers."""

from deap_fs.spaces.bits import Bits, Masks
from deap_fs.spaces.problem import Problem
from deap_fs.spaces.reals import Reals
from deap_fs.spaces.space import Space

__all__ = ["Bits", "Masks", "Problem", "Reals", "Space"]

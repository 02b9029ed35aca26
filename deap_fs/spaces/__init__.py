"""What a genome is, and what a problem over genomes offers."""

from deap_fs.spaces.bits import Bits, Masks
from deap_fs.spaces.integers import Choice, Integers
from deap_fs.spaces.joint import Joint
from deap_fs.spaces.problem import Problem
from deap_fs.spaces.reals import Reals
from deap_fs.spaces.space import Space

__all__ = ["Bits", "Choice", "Integers", "Joint", "Masks", "Problem", "Reals", "Space"]

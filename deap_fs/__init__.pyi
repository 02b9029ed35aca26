from .estimators.selector import EvolutionarySelector as EvolutionarySelector
from .evolution.ga import GA as GA
from .evolution.generation import Generation as Generation
from .evolution.individuals import BitIndividual as BitIndividual
from .evolution.individuals import RealIndividual as RealIndividual
from .evolution.loop import evolve as evolve
from .evolution.pso import PSO as PSO
from .evolution.toolbox import make_toolbox as make_toolbox
from .evolution.toolbox import register as register
from .problems.feature_subset import FeatureSubset as FeatureSubset
from .problems.objective import Objective as Objective
from .running import Result as Result
from .running import run as run
from .spaces import Bits as Bits
from .spaces import Masks as Masks
from .spaces import Problem as Problem
from .spaces import Reals as Reals
from .studies.assessment import assess as assess
from .tracking.automatic import autolog as autolog
from .tracking.logger import MLflowLogger as MLflowLogger
from .tracking.progress import ProgressBar as ProgressBar

__version__: str

"""Feature masks and network weights evolved by GA and PSO: a plugin for DEAP.

The public names stand in `__init__.pyi`. Each loads on first use, so that the import costs nothing.
The examples in their docstrings assume `import deap_fs as fs` and `import numpy as np`.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

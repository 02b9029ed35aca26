"""The leave-one-out RMSEP of unscaled PLS on the first 50 rows, by the compiled path.

For gasoline, the published figures are 0.2966, 0.2524 and 0.2319.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneOut

import deap_fs as fs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", help="a CSV file with a header, and the target last")
X = pd.read_csv(parser.parse_args().file, nrows=50)
y = X.pop(X.columns[-1])

for components in (2, 3, 6):
    pls = PLSRegression(components, scale=False)
    problem = fs.FeatureSubset(pls, X, y, cv=LeaveOneOut(), scoring="neg_root_mean_squared_error")
    print(f"{components} components, {problem.backend}: {-problem.score(np.ones(X.shape[1], bool))[0]:.4f}")

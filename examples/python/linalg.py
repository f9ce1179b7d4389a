"""A stack of inverses, and a'(B + diag c)^-1 d without one."""

import numpy as np

import isokern

b = np.array([[[2.0, 1], [1, 2]], [[1, 1], [1, 1]]])
result = isokern.invert(b)
print([isokern.MatrixStatus(code).name for code in result.status])  # Prints: ['ok', 'singular']

ones = np.ones((2, 2))
print(isokern.gaussian_forms(a=ones, b=b, c=ones, d=ones).mean)  # Prints: [0.5        0.66666667]

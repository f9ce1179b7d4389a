"""Two matrices of different sizes, each of which gains a row."""

import isokern

matrices = isokern.GrowingMatrices(2)
matrices.append(0, [[2, 1], [1, 2]], c=1)  # A whole matrix.
matrices.append([0, 1], [[0, 0, 3], [1]], c=[1, 1])  # A row each, up to the diagonal.
print(matrices.sizes)  # Prints: [3 1]
print(matrices.gaussian_forms([0, 1], a=[[1, 1, 1], [1]], d=1).mean)  # Prints: [0.75 0.5 ]

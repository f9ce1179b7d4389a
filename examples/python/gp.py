"""An alarm on the one reading that its sensor's past does not explain."""

import numpy as np

import isokern

bank = isokern.SensorBank(3, kernel="matern32", variance=1, length=10, noise=0.01)
days = np.arange(100.0)
values = np.sin(days / 10)
values[70] += 2

forecast = bank.append(sensor=1, t=days, value=values)
z = (values - forecast.mean) / np.sqrt(forecast.variance + 0.01)
print(np.flatnonzero(z > 5)[0])  # Prints: 70

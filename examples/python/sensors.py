"""From a CSV export to a fit, alarms, a figure and a restart.

Usage: python sensors.py READINGS.csv FOLDER, for the columns sensor, time and value, in that order.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import isokern
import isokern.plot

folder = Path(sys.argv[2])
readings = pd.read_csv(sys.argv[1], header=0, names=["sensor", "t", "value"])
if not pd.api.types.is_numeric_dtype(readings.t):
    readings["t"] = pd.to_datetime(readings.t)
readings = readings.sort_values("t", kind="stable")
is_past = readings.groupby("sensor").t.rank(pct=True) <= 0.8
past, live = readings[is_past], readings[~is_past]

# Fit two time scales to each sensor. The last tenth of the past shows how well they forecast.
fitted = isokern.fit_sensors(past, kernel="matern32 + matern12", hold_out=0.1)
pd.DataFrame(fitted.table()).to_csv(folder / "parameters.csv", index=False)
print(f"{np.mean(fitted.status <= isokern.FitStatus.at_bound):.0%} of the fits converged")
print(f"{np.nanmean(fitted.held_out['within_95']):.0%} of held-out readings lie in the 95% band")

bank = fitted.bank()
bank.add(past)
bank.save(folder / "bank.h5")

# After a restart, on any backend, each new reading is judged by those before it.
bank = isokern.SensorBank.load(folder / "bank.h5")
forecast = bank.append(live)
noise = bank.parameters["noise"][bank.index(live.sensor)]
live = live.assign(z=(live.value - forecast.mean) / np.sqrt(forecast.variance + noise))
alarms = live[live.z.abs() > 4]
alarms.to_csv(folder / "alarms.csv", index=False)
print(f"{len(alarms)} alarms in {len(live)} readings")

worst = live.sensor[live.z.abs().idxmax()]
own = live[live.sensor == worst]
ax = isokern.plot.sensor(bank, worst, own.t, own.value, alarms=own.z.abs() > 4)
ax.set_title(str(worst))
plt.savefig(folder / "sensor.png", dpi=90)

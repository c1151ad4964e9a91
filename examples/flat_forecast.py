"""A forecast that goes flat: a forest learns CO₂ up to 1989, and is asked about the next twelve years.

The data are monthly means of the weekly Mauna Loa record of C. D. Keeling and T. P. Whorf (public domain).
"""

from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor

import treelemma

table = np.genfromtxt(Path(__file__).with_name("mauna_loa_co2.csv"), delimiter=",", names=True)
past, future = table[table["year"] < 1990], table[table["year"] >= 1990]
forest = RandomForestRegressor(random_state=0).fit(
    np.column_stack([past["year"], past["month"]]), past["co2"]
)

report = treelemma.audit_model(forest, data=past, target="co2", new=future)
print(report)
report.write_html("flat_forecast.html")

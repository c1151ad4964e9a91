"""A noise feature that ranks high: a lottery number is added to the diabetes data, and outranks real features."""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor

import treelemma

diabetes = load_diabetes()
columns = dict(zip(diabetes.feature_names, diabetes.data.T, strict=True))
columns["lottery"] = np.random.default_rng(0).random(len(diabetes.target))
forest = RandomForestRegressor(random_state=0).fit(np.column_stack([*columns.values()]), diabetes.target)

report = treelemma.audit_model(forest, data=columns, target=diabetes.target)
print(report)
report.write_html("lucky_noise.html")

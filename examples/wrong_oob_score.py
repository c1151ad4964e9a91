"""An out-of-bag score that is wrong: eight trees leave some rows in every bag, and those are scored as 0."""

from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor

import treelemma

diabetes = load_diabetes()
forest = RandomForestRegressor(8, oob_score=True, random_state=0).fit(diabetes.data, diabetes.target)

columns = dict(zip(diabetes.feature_names, diabetes.data.T, strict=True))
report = treelemma.audit_model(forest, data=columns, target=diabetes.target)
print(report)
report.write_html("wrong_oob_score.html")

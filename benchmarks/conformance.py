"""The laws on each library: python benchmarks/conformance.py [--write]

Prints the table of outcomes, and how long a default run takes. --write puts the first into docs/conform.md.
"""

import re
import subprocess
import sys
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from treelemma import conform

PAGE = Path(__file__).parents[1] / "docs" / "conform.md"
LIBRARIES = {
    "scikit-learn": [
        "sklearn.tree:DecisionTreeClassifier",
        "sklearn.ensemble:RandomForestClassifier",
        "sklearn.ensemble:RandomForestRegressor",
        "sklearn.ensemble:ExtraTreesRegressor",
        "sklearn.ensemble:BaggingClassifier",
        "sklearn.ensemble:GradientBoostingRegressor",
        "sklearn.ensemble:HistGradientBoostingRegressor",
    ],
    "xgboost": ["xgboost:XGBClassifier", "xgboost:XGBRegressor"],
    "lightgbm": ["lightgbm:LGBMClassifier", "lightgbm:LGBMRegressor"],
    "catboost": ["catboost:CatBoostClassifier", "catboost:CatBoostRegressor"],
    "treelemma": [
        f"treelemma.models:{name}" for name in ("TreeRegressor", "ForestClassifier", "BoostingRegressor")
    ],
}
SUITE = """
from treelemma.testing import parametrize_with_laws

@parametrize_with_laws([{!r}])
def test_laws(estimator, law):
    law(estimator)
"""
MARKS = {"holds": "holds", "violated": "**violated**", "not-applicable": "–", "blocked": "blocked"}


def version_of(library):
    """XGBoost is installed under one of two names, so it is asked itself."""
    return import_module(library).__version__ if library == "xgboost" else version(library)


def row(*cells):
    return f"| {' | '.join(cells)} |"


def outcomes():
    """Two tables, so that each fits a page: scikit-learn's estimators, and the others."""
    tables = []
    for libraries in (list(LIBRARIES)[:1], list(LIBRARIES)[1:]):
        columns = [name for library in libraries for name in LIBRARIES[library]]
        reports = [conform(name) for name in columns]
        versions = ", ".join(f"{library} {version_of(library)}" for library in libraries)
        headings = (f"`{name.partition(':')[2]}`" for name in columns)
        lines = [f"With {versions}:\n", row("law", *headings), "|---" * (len(columns) + 1) + "|"]
        for results in zip(*(report.laws for report in reports), strict=True):
            cells = (MARKS[result.outcome] + ("†" if result.documented else "") for result in results)
            lines.append(row(f"`{results[0].id}`", *cells))
        tables.append("\n".join(lines))
    return "\n\n".join(tables)


def seconds(command, folder):
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert re.search(rb"\d+ laws held|\d+ passed", done.stdout), done.stderr
    return f"{time.perf_counter() - start:.1f}"


def timings():
    print(row("estimator", "Python, s", "command line, s", "pytest, s"), "|---|--:|--:|--:|", sep="\n")
    for name in (LIBRARIES["scikit-learn"][2], *(names[1] for names in list(LIBRARIES.values())[1:])):
        start = time.perf_counter()
        conform(name)
        warm = f"{time.perf_counter() - start:.1f}"
        with TemporaryDirectory() as folder:
            Path(folder, "test_laws.py").write_text(SUITE.format(name))
            commands = (
                [Path(sys.executable).with_name("treelemma"), "conform", name],
                [sys.executable, "-m", "pytest"],
            )
            print(
                row(f"`{name.partition(':')[2]}`", warm, *(seconds(each, folder) for each in commands)),
                flush=True,
            )


if __name__ == "__main__":
    table = outcomes()
    print(table, end="\n\n")
    if "--write" in sys.argv:
        marked = r"(?s)(?<=<!-- generated -->\n).*(?=\n<!-- end -->)"
        PAGE.write_text(re.sub(marked, lambda _: table, PAGE.read_text(encoding="utf-8")), encoding="utf-8")
    timings()

"""A violation as a script that needs only NumPy and the library under test."""

import re
import textwrap

import numpy as np

from treelemma.proofs_check.conformance.law import Finding
from treelemma.proofs_check.conformance.quoting import Quotes
from treelemma.proofs_check.conformance.trial import Trial


def script(trial: Trial, finding: Finding) -> str:
    quotes, adapter, rows = Quotes({"import numpy as np"}), trial.adapter, trial.case.rows
    if np.isnan(trial.X).any():
        quotes.imports.add("from numpy import nan")
    own = {name: getattr(adapter, name) for name in ("leaves", "tree_outputs", "bags", "oob", "oob_score")}
    code = f"{finding.start}\n{finding.code}"
    for name, function in {**adapter.quoted, **{k: f for k, f in own.items() if f}, **finding.uses}.items():
        code = quotes.calls(code, name, function)
    # Last, and by a function, so that nothing in the user's settings is read as ours.
    code = re.sub("ESTIMATOR", lambda _: quotes.value(trial.recipe), code, count=1)
    sample = [f"X = np.array({[list(row.x) for row in rows]})", f"y = np.array({[row.y for row in rows]})"]
    if len(trial.X) > len(rows):
        sample += [
            f"copies = {[row.copies for row in rows]}",
            "X, y = X.repeat(copies, axis=0), y.repeat(copies)",
        ]
    about = textwrap.wrap(f"{finding.what}.", 110, initial_indent="# ", subsequent_indent="# ")
    check = f'assert {finding.test}, f"expected {{expected}}, got {{actual}}"'
    imports = sorted(quotes.imports, key=lambda line: (line.startswith("from"), line))
    parts = [imports, *([each] for each in quotes.definitions.values()), [*sample, code, *about, check]]
    return "\n\n".join(map("\n".join, parts)) + "\n"

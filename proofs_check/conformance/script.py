"""A violation as a script that needs only NumPy and the library under test."""

import ast
import inspect
import math
import re
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from treelemma.proofs_check.conformance.estimator import EstimatorConfig
from treelemma.proofs_check.conformance.law import Discrepancy, Trial


@dataclass
class SourceWriter:
    """Writes objects as code, and collects what that needs: imports where it can, and else definitions."""

    imports: set[str] = field(default_factory=set)
    definitions: dict[str, str] = field(default_factory=dict)

    def source(self, value: Any) -> str:
        if inspect.isclass(value) or inspect.isfunction(value):
            name = value.__name__ if value.__name__.isidentifier() else f"function_{len(self.definitions)}"
            self._bind(name, value)
            return name
        match value:
            case EstimatorConfig():
                arguments = (f"{name}={self.source(entry)}" for name, entry in value.settings.items())
                return f"{self.source(value.cls)}({', '.join(arguments)})"
            case _ if hasattr(value, "get_params"):
                return self.source(EstimatorConfig.of(value))
            case np.ndarray() | np.generic():
                return self.source(value.tolist())
            case Path():
                self.imports.add("from pathlib import Path")
                return f"Path({str(value)!r})"
            case float() if not math.isfinite(value):
                return f"float('{value}')"
            case list():
                return f"[{', '.join(map(self.source, value))}]"
            case tuple():
                entries = ", ".join(map(self.source, value))
                return f"({entries},)" if len(value) == 1 else f"({entries})"
        return repr(value)

    def calls(self, code: str, name: str, function: Callable[..., Any]) -> str:
        """The code with `name` defined; or, if it is a lambda of (model) or (model, X), written in its place."""
        if not re.search(rf"(?<![\w.]){name}\(", code):
            return code
        node = _syntax(function)
        if not isinstance(node, ast.Lambda) or ast.unparse(node.args) not in {"model", "model, X"}:
            self._define(name, function)
            return code
        self._bind_names(node, function)
        body = ast.unparse(node.body)
        if not isinstance(node.body, ast.Call | ast.Attribute | ast.ListComp | ast.List | ast.Subscript):
            body = f"({body})"
        return re.sub(rf"(?<![\w.]){name}\(model(, X)?\)", lambda _: body, code)

    def _bind(self, name: str, value: Any, *, own: bool = False) -> None:
        """Make the name mean the value. What is the adapter's `own` is written out, though it could be imported."""
        if inspect.ismodule(value):
            self.imports.add(f"import {_imported_as(value, name)}")
        elif not hasattr(value, "__qualname__"):
            self.definitions[name] = f"{name} = {self.source(value)}"
        elif not own and (home := _home(value)):
            self.imports.add(f"from {home} import {_imported_as(value, name)}")
        else:
            self._define(name, value)

    def _define(self, name: str, value: Any) -> None:
        if name in self.definitions:
            return
        self.definitions[name] = f"# Define {name!r} here."
        if (node := _syntax(value)) is None:
            return
        self._bind_names(node, value)
        del self.definitions[name]  # It goes after all that it needs.
        if isinstance(node, ast.Lambda):
            self.definitions[name] = f"{name} = {ast.unparse(node)}"
        else:
            renaming = "" if name == node.name else f"\n{name} = {node.name}"
            self.definitions[name] = ast.unparse(node) + renaming

    def _bind_names(self, node: ast.AST, value: Any) -> None:
        if inspect.isclass(value):
            known = vars(sys.modules[value.__module__]) | {base.__name__: base for base in value.__bases__}
            enclosed = {}
        else:
            known, enclosed = value.__globals__, dict(inspect.getclosurevars(value).nonlocals)
        parts = list(ast.walk(node))
        local = {part.arg for part in parts if isinstance(part, ast.arg)} | {getattr(node, "name", "")}
        local |= {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
        known = known | enclosed
        for name in sorted({part.id for part in parts if isinstance(part, ast.Name)} - local & known.keys()):
            found = known[name]
            own = inspect.isfunction(found) and (name in enclosed or found.__module__ == value.__module__)
            self._bind(name, found, own=own)


def source_of(value: Any) -> str:
    return SourceWriter().source(value)


def _imported_as(named: Any, name: str) -> str:
    return name if name == named.__name__ else f"{named.__name__} as {name}"


def _home(named: Any) -> str | None:
    """The outermost package that offers the object, unless a script could not import it."""
    packages = accumulate((getattr(named, "__module__", None) or "__main__").split("."), "{}.{}".format)
    for home in packages:
        if getattr(sys.modules.get(home), named.__name__, None) is named:
            # A module that was loaded from a file may have its path for a name.
            return None if re.search(r"^__main__$|(^|\.)(con)?test(_|$)|[^\w.]", home) else home
    return None


def _syntax(value: Any) -> ast.Lambda | ast.FunctionDef | ast.ClassDef | None:
    """Without annotations, which would need imports of their own. None if the source is not to be had."""
    if not (inspect.isfunction(value) or inspect.isclass(value)):
        return None
    try:
        if value.__name__ == "<lambda>":
            return _lambda(value)
        node = ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]
    except (OSError, TypeError, SyntaxError):
        return None
    for part in ast.walk(node):
        if isinstance(part, ast.arg):
            part.annotation = None
        elif isinstance(part, ast.FunctionDef):
            part.returns = None
    return node if isinstance(node, ast.FunctionDef | ast.ClassDef) else None


def _lambda(function: Any) -> ast.Lambda | None:
    """Several may start on one line. Ours is the innermost whose body holds all of the function's code."""
    code = function.__code__
    places = [(line, start) for line, _, start, end in code.co_positions() if end]
    found = None
    for node in ast.walk(ast.parse("".join(inspect.findsource(function)[0]))):
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            first, last = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
            if all(first <= place < last for place in places):
                found = node
    return found


def script(trial: Trial, found: Discrepancy) -> str:
    writer, adapter, rows = SourceWriter({"import numpy as np"}), trial.adapter, trial.case.rows
    if np.isnan(trial.X).any():
        writer.imports.add("from numpy import nan")
    code = f"{found.start}\n{found.code}"
    offered = vars(adapter) | {"leaves": adapter.leaves or adapter.quoted_leaves} | dict(found.uses)
    for name in ("depths", "leaf_counts", "leaves", "tree_outputs", "bags", "oob", "oob_score", *found.uses):
        if function := offered[name]:
            code = writer.calls(code, name, function)
    # Last, and by a function, so that nothing in the user's settings is read as ours.
    code = re.sub("ESTIMATOR", lambda _: writer.source(trial.config), code, count=1)
    sample = [f"X = np.array({[list(row.x) for row in rows]})", f"y = np.array({[row.y for row in rows]})"]
    if len(trial.X) > len(rows):
        sample.append(f"copies = {[row.copies for row in rows]}")
        sample.append("X, y = X.repeat(copies, axis=0), y.repeat(copies)")
    about = textwrap.wrap(f"{found.what}.", 110, initial_indent="# ", subsequent_indent="# ")
    check = f'assert {found.test}, f"expected {{expected}}, got {{actual}}"'
    imports = sorted(writer.imports, key=lambda line: (line.startswith("from"), line))
    parts = [imports, *([each] for each in writer.definitions.values()), [*sample, code, *about, check]]
    return "\n\n".join(map("\n".join, parts)) + "\n"

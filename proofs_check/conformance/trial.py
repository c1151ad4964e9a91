"""One law tried on one fitted model: by us, and by a script that does the very same."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from treelemma.proofs_check.conformance.recipe import Recipe


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    X: list[list[float]]
    y: list[int]
    judge: Callable[..., Any]
    readers: Mapping[str, Callable[..., Any]]
    told: Mapping[str, Any]

    def fit(self) -> Any:
        model = self.recipe.build()
        model.fit(np.array(self.X), np.array(self.y))
        return model

    def compare(self, model: Any) -> list[dict[str, Any]]:
        return list(self.judge(model, np.array(self.X), **self.readers, **self.told))

    def script(self) -> str:
        imports = {"import numpy as np"}
        call = self.recipe.source(imports)
        arguments = [f"{name}={reader.__name__}" for name, reader in self.readers.items()]
        arguments += [f"{name}={np.asarray(value).tolist()!r}" for name, value in self.told.items()]
        header = ["from __future__ import annotations", "", *sorted(imports, reverse=True)]
        run = [
            f"X = np.array({self.X})",
            f"y = np.array({self.y})",
            f"model = {call}",
            "model.fit(X, y)",
            f"for found in {self.judge.__name__}({', '.join(['model', 'X', *arguments])}):",
            '    assert found["kept"], "{what}: expected {expected}, got {actual}".format(**found)',
        ]
        quoted = _sources([self.judge, *self.readers.values()])
        return "\n\n\n".join(["\n".join(header), *quoted, "\n".join(run)]) + "\n"


def _sources(functions: list[Callable[..., Any]]) -> list[str]:
    """The source of the functions, and of the module-level functions that they call."""
    found: dict[Callable[..., Any], str] = {}
    while functions:
        function = functions.pop()
        if function not in found:
            found[function] = textwrap.dedent(inspect.getsource(function)).rstrip()
            names = (node.id for node in ast.walk(ast.parse(found[function])) if isinstance(node, ast.Name))
            functions += [
                named for named in map(function.__globals__.get, names) if inspect.isfunction(named)
            ]
    return list(found.values())

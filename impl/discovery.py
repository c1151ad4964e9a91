"""Finding what a package's modules define, so that no list has to be kept beside them."""

import pkgutil
from importlib import import_module
from typing import TypeVar

Kind = TypeVar("Kind")


def defined_in(package: str, kind: type[Kind]) -> list[Kind]:
    """The package's module-level objects of this kind: by module name, then in the order written."""
    found: dict[int, Kind] = {}
    for module in pkgutil.iter_modules(import_module(package).__path__):
        members = vars(import_module(f"{package}.{module.name}")).values()
        found.update((id(member), member) for member in members if isinstance(member, kind))
    return list(found.values())

"""Finds the modules of a package, so that a new feature needs no list to be edited."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def modules_in(package: str) -> list[ModuleType]:
    found = pkgutil.iter_modules(import_module(package).__path__)
    return [import_module(f"{package}.{module.name}") for module in found]


def parts_in(package: str, part: str) -> list[ModuleType]:
    """The module `part` of each feature's folder that has one, or all of a package so named."""
    found = []
    for feature in pkgutil.iter_modules(import_module(package).__path__):
        name = f"{package}.{feature.name}.{part}"
        if feature.ispkg and (spec := find_spec(name)):
            found += modules_in(name) if spec.submodule_search_locations else [import_module(name)]
    return found


def wired(
    part: str, businesses: Iterable[str] = ("realestate", "fund", "health")
) -> list[ModuleType]:
    """That part, such as `routes`, of each feature of these businesses. The platform has none."""
    packages = (f"viska_pipeline.wiring.{name}" for name in businesses if name != "platform")
    return [module for package in packages for module in parts_in(package, part)]

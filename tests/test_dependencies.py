"""The package imports only what it declares, and only what its frameworks make public."""

import ast
import importlib
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
# The modules that each framework's own documentation has its users import.
DOCUMENTED = {
    "asyncio": {"subprocess"},
    "fastapi": {
        *("exceptions", "openapi.docs", "openapi.utils", "responses", "status", "websockets"),
        "routing.APIRoute",
    },
    "starlette": {
        *("exceptions", "responses", "routing", "staticfiles", "status", "types", "websockets"),
        *("requests.ClientDisconnect", "requests.HTTPConnection", "requests.Request"),
    },
}
# What FastAPI and Starlette keep on a route or a request for themselves.
INTERNAL_ATTRIBUTES = {"dependant", "body_field"}
# Private names of a framework that this package, the standard library or Django has too.
NAMESAKES = {
    *("_args", "_buffer", "_cancelled", "_count", "_loop"),
    *("_active", "_exit", "_replace", "_register"),
}


def names_used(tree):
    """Each dotted name that is imported, or that is taken from an imported framework."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in DOCUMENTED:
            yield f"{node.value.id}.{node.attr}"


def is_private(name):
    package, *path = name.split(".")
    if package not in DOCUMENTED:
        return False
    below = ".".join(path) + "."
    is_documented = len(path) < 2 or any(below.startswith(f"{e}.") for e in DOCUMENTED[package])
    return not is_documented or any(part.startswith("_") for part in path)


def normalised(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


@pytest.fixture(scope="module")
def trees():
    paths = (CHECKOUT / "taskflow").rglob("*.py")
    return {path.relative_to(CHECKOUT): ast.parse(path.read_bytes()) for path in paths}


@pytest.fixture(scope="module")
def used(trees):
    return {name for tree in trees.values() for name in names_used(tree)}


def test_everything_that_is_imported_is_declared(used):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {normalised(each) for group in groups for each in group}
    imported = {name.partition(".")[0] for name in used} - {"taskflow", *sys.stdlib_module_names}
    providers = packages_distributions()
    undeclared = {m for m in imported if declared.isdisjoint(map(normalised, providers.get(m, [])))}
    assert "redis" in imported
    assert undeclared == set()


def test_no_private_name_of_a_framework_is_used(used):
    assert is_private("asyncio._get_running_loop")
    assert is_private("fastapi.dependencies.utils.get_flat_params")
    assert set(filter(is_private, used)) == set()


def test_the_api_reads_no_internal_attribute_of_a_route_or_request(trees):
    found = {
        f"{path}:{node.lineno}"
        for path, tree in trees.items()
        for node in (ast.walk(tree) if path.parts[1] == "api" else ())
        if isinstance(node, ast.Attribute) and node.attr in INTERNAL_ATTRIBUTES
    }
    assert found == set()


def names_read(tree):
    """From anything but `self`, by a dot or by a string such as `getattr` takes."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) != "self":
            yield node.attr
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_no_private_attribute_of_a_framework_is_read(trees):
    folders = (Path(importlib.import_module(each).__file__).parent for each in DOCUMENTED)
    source = "".join(path.read_text() for each in folders for path in each.rglob("*.py"))
    private = set(re.findall(r"(?:\.|def )(_[a-z]\w*)", source)) - NAMESAKES
    assert {"_fut_waiter", "_body"} <= private
    found = {(str(path), name) for path, tree in trees.items() for name in names_read(tree)}
    assert {each for each in found if each[1] in private} == set()

"""No circles between files, and no imports into another package's private modules.

Imports inside functions and under TYPE_CHECKING count. The order of the packages is held by
import-linter, in pyproject.toml.
"""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("narrows", cache_dir=None)
    return {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}


def packages_of(module):
    parts = module.split(".")
    return {".".join(parts[:n]) for n in range(1, len(parts))}


def circle(imports):
    """Some modules that import each other, if any do. Importing one runs its packages first."""
    needs = {
        name: targets.union(*map(packages_of, targets)) - packages_of(name) - {name}
        | targets & packages_of(name)
        for name, targets in imports.items()
    }
    # The top level only names the public objects, and imports each on first use.
    needs.pop("narrows", None)
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def trespasses(imports):
    """Imports of `a._b`, or of anything in it, from outside the package `a`."""
    return sorted(
        (name, target)
        for name, targets in imports.items()
        for target in targets
        if "._" in target and target.rpartition("._")[0] not in {name, *packages_of(name)}
    )


def test_no_files_import_each_other_in_a_circle(imports):
    assert circle(imports) is None


def test_no_package_imports_anothers_private_modules(imports):
    assert trespasses(imports) == []


def test_the_checks_find_planted_faults():
    assert circle({"a.x": {"a.y"}, "a.y": {"a.x"}})
    assert circle({"a": {"a.x"}, "a.x": {"a"}})
    assert circle({"a.x": {"a.b.y"}, "a.b": {"a.x"}, "a.b.y": set()})
    imports = {"a.b.x": {"a._y", "a.b._y", "a.c._y"}, "a": {"a._y", "a.b._y"}}
    assert trespasses(imports) == [("a", "a.b._y"), ("a.b.x", "a.c._y")]

"""The cache of compiled kernels never runs old code. Each run here is a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

import narrows
from narrows.compute._sources import dependencies

FILES = {
    "__init__.py": "",
    "caller.py": """
from narrows.compute import kernel
from shop.parts import double
from shop.prices import PRICE

@kernel
def total(x):
    return double(x) + PRICE
""",
    "prices.py": "PRICE = 100\n",
    "parts/__init__.py": "from .callee import double\nfrom .unrelated import OTHER\n",
    "parts/callee.py": """
from narrows.compute import kernel

@kernel
def double(x):
    return 2 * x
""",
    "parts/unrelated.py": "OTHER = 1\n",
}
CALL = "from shop.caller import total; print(total(1), len(total.stats.cache_hits))"


@pytest.fixture
def shop(tmp_path):
    for name, text in FILES.items():
        file = tmp_path / "shop" / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    return tmp_path / "shop"


def run(shop, script=CALL, cache=""):
    """The kernel's result, and whether it came from the cache."""
    done = subprocess.run(
        [sys.executable, "-B", "-W", "error", "-c", script],
        cwd=shop.parent,
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache)},
        stdout=subprocess.PIPE,
        check=True,
    )
    result, hits = map(int, done.stdout.split())
    return result, bool(hits)


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def cached(folder):
    return sorted(file.name.partition(".")[0] for file in folder.rglob("*.nb[ic]"))


@pytest.mark.slow
def test_a_kernel_is_compiled_again_when_and_only_when_its_sources_change(shop):
    assert run(shop) == (102, False)
    edit(shop / "parts/unrelated.py", "1", "2")
    assert run(shop) == (102, True)
    edit(shop / "parts/callee.py", "2 * x", "3 * x")
    assert run(shop) == (103, False)
    edit(shop / "prices.py", "100", "200")
    assert run(shop) == (203, False)
    assert cached(shop) == ["callee", "callee", "caller", "caller"]


def test_a_cache_elsewhere_keeps_nothing_of_old_or_removed_modules(shop, tmp_path):
    cache = tmp_path / "cache"
    run(shop, cache=cache)
    (shop / "parts/callee.py").rename(shop / "parts/moved.py")
    edit(shop / "parts/__init__.py", "callee", "moved")
    assert run(shop, cache=cache) == (102, False)
    assert cached(cache) == ["caller", "caller", "moved", "moved"]
    assert cached(shop) == []


def test_a_process_that_outlives_an_upgrade_leaves_no_old_code_behind(shop):
    upgrade = (
        "import narrows.compute, shop.prices, pathlib, time; time.sleep(0.05);"
        "pathlib.Path(shop.prices.__file__).write_text('PRICE = 200');"
    )
    assert run(shop, upgrade + CALL) == (102, False)
    assert run(shop) == (202, False)


@pytest.mark.parametrize(
    "statement",
    [
        "import shop.prices",
        "import os, shop.prices as prices",
        "from shop import prices",
        "from . import prices",
        "from .prices import *",
        "from .prices import PRICE as COST",
        "from shop import (  # (a remark)\n    parts,\n    prices,\n)",
        "from shop import parts, \\\n    prices",
        '"""We\nimport nothing from here."""\ndef price():\n    from shop.prices import PRICE',
    ],
)
def test_each_way_to_import_is_followed(shop, statement):
    (shop / "caller.py").write_text("from shop.between import anything\n")
    (shop / "between.py").write_text(statement + "\n")
    assert shop / "prices.py" in dependencies(shop / "caller.py", "shop")


def test_every_import_in_narrows_is_found():
    graph = grimp.build_graph("narrows", cache_dir=None)
    source = Path(narrows.__file__).parents[1]

    def file_of(module):
        path = source.joinpath(*module.split("."))
        return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")

    for module in graph.modules:
        file = file_of(module)
        package = ".".join(file.parent.relative_to(source).parts)
        imported = set(map(file_of, graph.find_modules_directly_imported_by(module)))
        assert imported <= set(dependencies(file, package)), module

import gc
import os
import sys
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

os.environ.setdefault("MPLBACKEND", "agg")
# As in the command: searching the libraries' objects for garbage would slow every small job.
gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets. Tests that need it skip without it, except in CI."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("NARROWS_DATA", default)).resolve()
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no data in {folder}")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _cache_outside_home(tmp_path_factory):
    """The command caches compiled code; under test, not in the developer's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path_factory.mktemp("jax")))
        yield


@pytest.fixture(autouse=True)
def _no_figures_left_open():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def brief_training(monkeypatch):
    """Shorten the estimators' default training, for tests of what surrounds it."""
    import narrows

    monkeypatch.setitem(narrows.Forecaster.__init__.__kwdefaults__, "max_steps", 20)
    monkeypatch.setitem(narrows.SeriesMap.__init__.__kwdefaults__, "n_steps", 100)
    paper = partial(narrows.Forecaster.paper, max_steps=20)
    monkeypatch.setattr(narrows.Forecaster, "paper", paper)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run `narrows` in an empty folder. The result has `exit_code`, `stdout` and `stderr`."""
    from typer.testing import CliRunner

    from narrows.cli._app import app

    monkeypatch.chdir(tmp_path)

    def run(line, *paths, status=0):
        result = CliRunner().invoke(app, [*line.split(), *map(str, paths)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run

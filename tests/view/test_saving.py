"""A page and its side folder are replaced together, and nothing else is touched."""

import re
from dataclasses import replace

import pytest

from narrows.data import InputError
from narrows.view.pages import _page


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(_page, "INLINE_BYTES", 0)
    monkeypatch.setattr(_page, "BLOCK", 16)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def other(map_view):
    return replace(map_view, columns=map_view.columns.assign(size=1))


def test_a_small_page_is_one_file_that_names_no_address(map_view, tmp_path):
    assert map_view.save(tmp_path / "map.html") is None
    assert [path.name for path in tmp_path.iterdir()] == ["map.html"]
    assert not re.search("https?:", (tmp_path / "map.html").read_text(encoding="utf-8"))


@pytest.mark.usefixtures("large")
def test_saving_again_removes_only_the_earlier_series(map_view, tmp_path, monkeypatch):
    folder = map_view.save(tmp_path / "map.html")
    assert folder == tmp_path / "map_files"
    earlier = set(folder.iterdir())
    (mine := folder / "narrows-notes.js").write_text("mine")
    other(map_view).save(tmp_path / "map.html")
    assert len(earlier) == len(set(folder.iterdir()) - earlier - {mine}) == 3
    assert not earlier & set(folder.iterdir())
    monkeypatch.setattr(_page, "INLINE_BYTES", 10**9)
    assert map_view.save(tmp_path / "map.html") is None
    assert list(folder.iterdir()) == [mine]


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("writes", range(4))
@pytest.mark.parametrize("changed", [False, True])
def test_an_interrupt_leaves_the_earlier_page_whole(
    map_view, tmp_path, monkeypatch, writes, changed
):
    map_view.save(tmp_path / "map.html")
    before, write, left = contents(tmp_path), _page._write, iter(range(writes))

    def failing(path, content):
        if next(left, None) is None:
            raise KeyboardInterrupt
        write(path, content)

    monkeypatch.setattr(_page, "_write", failing)
    with pytest.raises(KeyboardInterrupt):
        (other(map_view) if changed else map_view).save(tmp_path / "map.html")
    assert contents(tmp_path) == before


def test_a_notebook_gets_as_many_series_as_fit(map_view, monkeypatch):
    monkeypatch.setattr(_page, "BLOCK", 16)
    page = map_view.page()
    monkeypatch.setattr(_page, "INLINE_BYTES", len(page._blocks[0]))
    assert re.findall(r"id=&quot;block-(\d+)", page._repr_html_()) == ["0"]


def test_an_unknown_form_is_refused(map_view, tmp_path):
    with pytest.raises(InputError, match=r"\.html, \.png, \.pdf or \.svg"):
        map_view.save(tmp_path / "map.doc")

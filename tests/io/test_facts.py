"""Facts travel in a record, and reach users as plain data in `attrs`."""

import json
from dataclasses import fields

import pandas as pd
import pytest

from narrows import InputError
from narrows.data import to_panel
from narrows.io import Facts, LongFrame, ReadOptions, read_files

SALES = "store,item,date,sales\n" + "".join(
    f"{store},{item},2024-01-0{day},{day}\n" for store in "ab" for item in "xy" for day in (1, 2, 3)
)


def test_only_users_frames_have_attrs(write, read_text):
    long = read_files([write(SALES)], ReadOptions())
    shown = read_text(SALES).attrs["narrows"]
    assert long.frame.attrs == {}
    assert json.loads(json.dumps(shown)) == shown
    assert shown.pop("reading")["id_col"] == ["store", "item"]
    assert shown == {
        "layout": "long",
        "id": "store, item",
        "time": "date",
        "value": "sales",
        "channels": ["y"],
        "unused": [],
        "files": long.facts.files,
        "notes": [],
        "warnings": [],
    }


def test_every_fact_comes_back_from_attrs():
    facts = Facts(**{one.name: f"the {one.name}" for one in fields(Facts)})
    assert LongFrame.from_user(LongFrame(pd.DataFrame(), facts).for_user()).facts == facts


def test_a_users_frame_keeps_its_facts_through_their_own_steps(read_text):
    frame = read_text(SALES).query("y > 1").copy()
    frame.attrs["narrows"]["their own note"] = 1
    panel = to_panel(frame)
    assert (panel.quantity, panel.id_parts) == ("sales", ["store", "item"])
    frame.attrs = {}
    bare = to_panel(frame)
    assert (bare.quantity, bare.id_parts) == (None, [])


@pytest.mark.parametrize("other", ["a", "b", "c"])
def test_a_level_of_the_header_is_picked_unless_names_would_clash(read_text, series, other):
    text = f"date,Low/a,Low/b,{other}\n2024-01-01,1,3,5\n2024-01-02,2,4,6\n"
    if other == "c":
        assert series(read_text(text, target_col="Low")) == {"a": [1, 2], "b": [3, 4]}
    else:
        with pytest.raises(InputError, match=f"two columns would be named '{other}'"):
            read_text(text, target_col="Low")

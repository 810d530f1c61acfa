"""HATS catalogues: folders of Parquet files by sky pixel, among maps and tables about them."""

import re
from pathlib import Path

_PROPERTIES = ("hats.properties", "properties", "collection.properties")


def hats_pixels(folder: Path) -> list[Path] | None:
    """Return the folders that hold a catalogue's rows, or None if this is no catalogue.

    A collection stands for its primary table: its margins and indexes only repeat rows.
    """
    for name in _PROPERTIES:
        if (path := folder / name).is_file():
            text = path.read_text(errors="replace")
            entries = dict(re.findall(r"(?m)^\s*(\w+)\s*[=:]\s*(.*?)\s*$", text))
            if name == "collection.properties":
                folder /= Path(entries.get("hats_primary_table_url", "")).name
            elif entries.get("dataproduct_type") in ("margin", "index"):
                return []
            return sorted(folder.glob("dataset/Norder=*")) or None
    return sorted(folder.glob("Norder=*")) or None

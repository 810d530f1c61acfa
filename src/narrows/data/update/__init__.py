"""New rows for a stored panel: read, named, checked, placed on its grid, and laid over it."""

from narrows.data.update._append import ACCEPTABLE, NIGHTLY_DOUBTS, Continued, append, follow
from narrows.data.update._naming import plainly, roughly
from narrows.data.update._pauses import refuse_stray_end
from narrows.data.update._reading import NewRows, read_new_rows, usual_options

__all__ = [
    "ACCEPTABLE",
    "NIGHTLY_DOUBTS",
    "Continued",
    "NewRows",
    "append",
    "follow",
    "plainly",
    "read_new_rows",
    "refuse_stray_end",
    "roughly",
    "usual_options",
]

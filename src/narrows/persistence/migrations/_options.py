"""Options of both estimators whose meaning has changed."""

from typing import Any

from narrows.data import Step


def options_from_format1(options: dict[str, Any]) -> dict[str, Any]:
    """Format 1 binned by the length of a frequency alone, which is what a bare step does."""
    rule = options.get("resample")
    bare = {"resample": Step.parse(rule, "resample").to_json()} if isinstance(rule, str) else {}
    return options | bare

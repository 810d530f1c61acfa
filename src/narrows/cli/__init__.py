"""The `narrows` command."""

from narrows.cli._app import main

__all__ = ["main"]

"""What the project's web pages share."""

from importlib.resources import files


def stylesheet() -> str:
    """The CSS that every page inlines, so that none loads anything."""
    return (files(__name__) / "style.css").read_text(encoding="utf-8")

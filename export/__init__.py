"""From a checkpoint to a model folder."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from export.api import export
else:
    # The commands must be ready for Ctrl-C before the slow imports begin.
    def __getattr__(name):
        if name != "export":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from export.api import export

        return export


__all__ = ["export"]

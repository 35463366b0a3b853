"""From labelled products to a checkpoint."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from train.api import train
else:
    # The commands must be ready for Ctrl-C before the slow imports begin.
    def __getattr__(name):
        if name != "train":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from train.api import train

        return train


__all__ = ["train"]

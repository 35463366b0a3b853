"""`ave-train` as a module, for `torchrun -m train` and `accelerate launch -m train`."""

from runtime.commands.entry import train

train()

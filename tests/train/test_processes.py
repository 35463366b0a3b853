import re
import subprocess
import sys

import torch
from safetensors.torch import load_file

from runtime.model.folder import Folder

# Each process also leaves its last weights, which must be the same if the gradients were shared.
PROGRAM = """
import os, sys, torch
from train import command, trainer
run = trainer.Trainer.run
def run_and_keep(self, report):
    f1 = run(self, report)
    torch.save((self._network.state_dict(), self._at.step), f"rank-{os.environ['RANK']}.pt")
    return f1
trainer.Trainer.run = run_and_keep
sys.exit(command.main())
"""


def test_two_processes_share_the_batches_and_write_one_checkpoint(labelled_file, tiny_encoder, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    options = ["--out", "checkpoint", "--encoder", tiny_encoder(), "--learning-rate", "0.003", "--epochs", "20"]
    done = subprocess.run(
        [*launch, "program.py", labelled_file, *options], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    [f1] = re.findall(r"Wrote checkpoint.*dev F1 ([\d.]+)\.", done.stdout)
    assert float(f1) > 60
    assert Folder.open(tmp_path / "checkpoint", "checkpoint")
    (first, steps), (second, same_steps) = (torch.load(tmp_path / f"rank-{rank}.pt") for rank in (0, 1))
    assert steps == same_steps
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    torch.testing.assert_close(dict(first), load_file(tmp_path / "checkpoint" / "weights.safetensors"), rtol=0, atol=0)

"""Training in two processes, through Accelerate's DistributedDataParallel."""

import re
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from runtime.model.folder import Folder

# It saves at every chance, and stops at the share of the run that its first argument gives.
# Each process also leaves its last weights, which must be the same if the gradients were shared.
PROGRAM = """
import os, sys, torch
from train import command, trainer
trainer._SAVE_SECONDS, trainer._MAX_SAVING_SHARE = 0, 1e9
run, stop = trainer.Trainer.run, float(sys.argv.pop(1))
def run_and_keep(self, report):
    assert isinstance(self._prepared, torch.nn.parallel.DistributedDataParallel)
    def report_or_stop(state):
        if state.done > stop:
            torch.distributed.barrier()
            os._exit(0)
        report(state)
    first_step = self._at.step
    f1 = run(self, report_or_stop)
    torch.save((self._network.state_dict(), first_step, self._at.step), f"rank-{os.environ['RANK']}.pt")
    return f1
trainer.Trainer.run = run_and_keep
sys.exit(command.main())
"""
LAUNCH = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]


@pytest.mark.parametrize(("reader", "epochs", "floor"), [("once", 20, 60), ("pair", 4, 0)])
def test_two_processes_share_their_gradients_and_resume(labelled_file, tiny_encoder, tmp_path, reader, epochs, floor):
    (tmp_path / "program.py").write_text(PROGRAM)
    options = ["--encoder", tiny_encoder(), "--reader", reader, "--learning-rate", 0.003, "--query-tokens", 16]
    options.append("--no-starter")

    def train(out, stop=1):
        line = [*LAUNCH, "program.py", stop, labelled_file, "--out", out, "--epochs", epochs, *options]
        done = subprocess.run(list(map(str, line)), cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def left_by_each():
        (first, *steps), (second, *same_steps) = (torch.load(tmp_path / f"rank-{rank}.pt") for rank in (0, 1))
        assert steps == same_steps
        torch.testing.assert_close(first, second, rtol=0, atol=0)
        return dict(first), *steps

    [f1] = re.findall(r"Wrote whole.*dev F1 ([\d.]+)\.", train("whole"))
    assert float(f1) > floor
    assert Folder.open(tmp_path / "whole", "checkpoint")
    expected, _, steps = left_by_each()
    torch.testing.assert_close(expected, load_file(tmp_path / "whole" / "weights.safetensors"), rtol=0, atol=0)

    train("broken", stop=0.7)
    assert not (tmp_path / "broken").exists()
    train("broken")
    resumed, first_step, last_step = left_by_each()
    assert 0 < first_step < last_step == steps
    torch.testing.assert_close(resumed, expected, rtol=0, atol=0)

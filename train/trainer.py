"""The training loop."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from pickle import UnpicklingError
from random import Random
from statistics import fmean
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, broadcast_object_list, gather_object
from torch import Tensor

from runtime.errors import DataError, ModelError
from runtime.model.configuration import Decoding
from train.data.examples import Example
from train.data.sampler import Sampler
from train.models import Network
from train.models.base import TorchSessions
from train.recipe import Recipe
from train.tuning import DevRun, tune

_SAVE_SECONDS = 20
_MAX_SAVING_SHARE = 0.02
_EVALUATIONS = 3
_STEPS_PER_SAMPLE = 4
# The first steps are slow. The next ones, for at least this long, tell how long the run will take.
_WARM_STEPS, _TIMED_STEPS, _TIMED_SECONDS = 3, 8, 2
_EVALUATION_SHARE = 0.04


@dataclass(frozen=True)
class Report:
    """Where a run stands after a step. `dev_f1` is set after the last step of an epoch that was scored."""

    epoch: int
    epochs: int
    done: float
    loss: float
    dev_f1: float | None = None
    resumed: bool = False
    seconds_left: float | None = None
    """An estimate, which one of the first reports has."""


@dataclass
class _Position:
    epoch: int = 0
    batch: int = 0
    step: int = 0
    samples: int = 0
    mean: dict[str, Tensor] = field(default_factory=dict)
    """Of the trained weights, over that many samples."""


class _Clock:
    def __init__(self) -> None:
        self._times: list[float] | None = []

    def add(self, seconds: float) -> float | None:
        """The mean time of a step, once, as soon as enough of them are timed."""
        if self._times is None:
            return None
        self._times.append(seconds)
        timed = self._times[_WARM_STEPS:]
        if len(timed) < _TIMED_STEPS or sum(timed) < _TIMED_SECONDS:
            return None
        self._times = None
        return fmean(timed)


class Trainer:
    """One run. It saves itself to `state_file` as it goes, and continues from that file if it exists.

    Under `torchrun` or `accelerate launch`, each process takes a batch of its own at each step.
    """

    def __init__(
        self, network: Network, sampler: Sampler, recipe: Recipe, decoding: Decoding, state_file: Path | None = None
    ) -> None:
        self._decoding = decoding
        self._sampler = sampler
        self._recipe = recipe
        self._state_file = state_file
        self._network = network
        on_cpu = not (torch.cuda.is_available() or torch.backends.mps.is_available())
        # Some weights, such as those of an encoder's token types, may take no part in a step.
        ddp_options = DistributedDataParallelKwargs(find_unused_parameters=True)
        self._accelerator = Accelerator(mixed_precision=precision(), cpu=on_cpu, kwargs_handlers=[ddp_options])
        self._rank, self._processes = self._accelerator.process_index, self._accelerator.num_processes
        self.leads = self._rank == 0
        """Whether this is the process that writes files."""
        network.to(self._accelerator.device)
        pretrained = set(network.encoder.parameters())
        trained = [weight for weight in network.parameters() if weight.requires_grad]
        # Each process adds a batch to the step, and Adam's rate scales with the square root of the batch size.
        self._rates = [rate * math.sqrt(self._processes) for rate in (recipe.learning_rate, recipe.head_learning_rate)]
        groups = [{"params": [w for w in trained if (w in pretrained) == old]} for old in (True, False)]
        self._prepared, self._optimizer = self._accelerator.prepare(network, torch.optim.AdamW(groups, fused=True))
        self._at = _Position()
        self._next_save = time.monotonic() + _SAVE_SECONDS
        if state_file and len(set(gather_object([state_file.name]))) > 1:
            raise DataError("The processes have different data or options. Each must read the same file.")
        saved = [_read_state(state_file) if self.leads and state_file and state_file.exists() else None]
        if state := broadcast_object_list(saved)[0]:
            network.load_state_dict(state["network"])
            self._optimizer.load_state_dict(state["optimizer"])
            self._at = _Position(**state["position"])

    def run(self, report: Callable[[Report], None]) -> float:
        """Leave the network with its final weights, and return their dev F1."""
        for each in self.steps():
            report(each)
        self._network.load_state_dict(self._at.mean, strict=False)
        f1 = self._evaluate()
        self._network.cpu()
        self._accelerator.end_training()
        return f1

    def steps(self) -> Iterator[Report]:
        at, epochs = self._at, self._sampler.epochs
        first_step, clock = at.step, _Clock()
        while at.epoch < epochs:
            started = time.monotonic()
            batches = self._sampler.batches(at.epoch)
            sampling = time.monotonic() - started
            if not batches:
                raise DataError("No label can be learned: each is too long for a span, or ends inside a word.")
            self._network.train()
            loss = 0.0
            while at.batch < len(batches):
                if at.step % self._recipe.query_refresh_steps == 0:
                    self._save()
                middle = (at.batch + min(at.batch + self._processes, len(batches))) / 2
                done = (at.epoch + middle / len(batches)) / epochs
                started = time.monotonic()
                loss = self._step(batches[(at.batch + self._rank) % len(batches)], done)
                if done > 1 - self._recipe.averaged_share and at.step % _STEPS_PER_SAMPLE == 0:
                    self._add_to_mean()
                step = clock.add(time.monotonic() - started)
                epoch = step and sampling + step * math.ceil(len(batches) / self._processes)
                left = epoch and epoch * epochs * (1 - done) * (1 + _EVALUATION_SHARE)
                yield Report(at.epoch + 1, epochs, done, loss, resumed=0 < first_step == at.step, seconds_left=left)
                at.batch += self._processes
                at.step += 1
            at.epoch, at.batch = at.epoch + 1, 0
            if at.epoch < epochs and at.epoch % math.ceil(epochs / _EVALUATIONS) == 0:
                yield Report(at.epoch, epochs, at.epoch / epochs, loss, self._evaluate())

    def _step(self, examples: list[Example], done: float) -> float:
        recipe = self._recipe
        random = Random(f"{recipe.seed}/step {self._at.step * self._processes + self._rank}")
        torch.manual_seed(random.getrandbits(63))
        fall = (1 - recipe.final_rate_share) * (done - recipe.warmup_share) / (1 - recipe.warmup_share)
        for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * min(done / recipe.warmup_share, 1 - fall)
        logits, rows = self._prepared(examples, recipe, random, self._at.step)
        loss = self._network.loss(logits, rows, recipe)
        self._accelerator.backward(loss)
        self._accelerator.clip_grad_norm_(self._network.parameters(), recipe.max_gradient_norm)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return loss.item()

    def _evaluate(self) -> float:
        with self._accelerator.autocast():
            run = DevRun(self._network.assets, TorchSessions(self._network.eval()), self._sampler.dev_rows)
        return run.f1(tune(run, self._decoding))

    def _add_to_mean(self) -> None:
        """Stochastic weight averaging (Izmailov et al. 2018). Epochs differ by more than a small dev set can tell."""
        at = self._at
        at.samples += 1
        for name, weight in self._network.named_parameters():
            if weight.requires_grad:
                now = weight.detach()
                at.mean[name] = at.mean.get(name, now).to(now.device).lerp(now, 1 / at.samples)

    def _save(self) -> None:
        started = time.monotonic()
        if self._state_file is None or not self.leads or started < self._next_save:
            return
        state = {"network": self._network.state_dict(), "optimizer": self._optimizer.state_dict()}
        draft = self._state_file.with_suffix(".draft")
        draft.parent.mkdir(parents=True, exist_ok=True)
        torch.save(state | {"position": vars(self._at)}, draft)
        draft.replace(self._state_file)
        self._next_save = started + max(_SAVE_SECONDS, (time.monotonic() - started) / _MAX_SAVING_SHARE)


def _read_state(path: Path) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, UnpicklingError) as error:
        raise ModelError(f"The saved state of the unfinished run is damaged. Delete {path} to start again.") from error


def precision() -> str:
    """bf16 where the hardware computes in it. Emulated, it is slower than fp32."""
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "no"
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "no"

"""The training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from pickle import UnpicklingError
from random import Random
from typing import Any, Protocol

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list, gather_object
from torch import Tensor

from runtime.decoding import PLAIN, Decoding
from runtime.errors import DataError, ModelError
from runtime.evaluation.tuning import HeldOutRow, Trial, tune
from train.readers import Network
from train.readers.base import SAVE_STEPS
from train.recipe import Recipe
from train.targets import Lesson

_WARMUP = 0.08
_SAVE_SECONDS = 20
_MAX_SAVING_SHARE = 0.02
_MAX_EVALUATIONS = 8


class Syllabus(Protocol):
    """What a network is shown and judged on."""

    @property
    def epochs(self) -> int: ...

    @property
    def held_out(self) -> list[HeldOutRow]: ...

    def batches(self, epoch: int) -> list[list[Lesson]]: ...


@dataclass(frozen=True)
class Report:
    """Where a run stands after a step. `dev_f1` is set after the last step of an epoch that was scored."""

    epoch: int
    epochs: int
    done: float
    loss: float
    dev_f1: float | None = None
    resumed: bool = False


@dataclass
class _Position:
    epoch: int = 0
    batch: int = 0
    step: int = 0
    best_f1: float = -1
    best_weights: dict[str, Tensor] = field(default_factory=dict)


class Fitting:
    """One run. It saves itself to `state_file` as it goes, and continues from that file if it exists.

    Under `torchrun` or `accelerate launch`, each process takes a batch of its own at each step.
    """

    def __init__(
        self,
        network: Network,
        course: Syllabus,
        recipe: Recipe,
        state_file: Path | None,
        decoding: Decoding | None = None,
    ) -> None:
        self._decoding = decoding or default_decoding(recipe)
        self._course = course
        self._recipe = recipe
        self._state_file = state_file
        self._network = network
        on_cpu = not (torch.cuda.is_available() or torch.backends.mps.is_available())
        self._accelerator = Accelerator(mixed_precision=precision(), cpu=on_cpu)
        self._rank, self._processes = self._accelerator.process_index, self._accelerator.num_processes
        self.leads = self._rank == 0
        """Whether this is the process that writes files."""
        network.to(self._accelerator.device)
        pretrained = set(network.encoder.parameters())
        trained = [weight for weight in network.parameters() if weight.requires_grad]
        # Adam's rate grows with the root of the batch.
        self._rates = [rate * math.sqrt(self._processes) for rate in (recipe.learning_rate, recipe.head_learning_rate)]
        groups = [{"params": [w for w in trained if (w in pretrained) == old]} for old in (True, False)]
        self._optimizer = self._accelerator.prepare(torch.optim.AdamW(groups, fused=True))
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
        """Leave the network with the weights of its best epoch, and return that epoch's dev F1."""
        at, epochs = self._at, self._course.epochs
        first_step = at.step
        while at.epoch < epochs:
            batches = self._course.batches(at.epoch)
            if not batches:
                raise DataError("No label can be learned: each is too long for a span, or ends inside a word.")
            self._network.train()
            loss = 0.0
            while at.batch < len(batches):
                if at.step % SAVE_STEPS == 0:
                    self._save()
                middle = (at.batch + min(at.batch + self._processes, len(batches))) / 2
                done = (at.epoch + middle / len(batches)) / epochs
                loss = self._step(batches[(at.batch + self._rank) % len(batches)], done)
                report(Report(at.epoch + 1, epochs, done, loss, resumed=0 < first_step == at.step))
                at.batch += self._processes
                at.step += 1
            at.epoch, at.batch = at.epoch + 1, 0
            # A small dev set would at times prefer a half-trained epoch by chance, so only the later ones compete.
            if at.epoch > epochs / 2 and (epochs - at.epoch) % math.ceil(epochs / 2 / _MAX_EVALUATIONS) == 0:
                report(Report(at.epoch, epochs, at.epoch / epochs, loss, self._evaluate()))
        self._network.load_state_dict(at.best_weights)
        self._network.cpu().eval()
        self._accelerator.end_training()
        return at.best_f1

    def _step(self, lessons: list[Lesson], done: float) -> float:
        recipe = self._recipe
        random = Random(f"{recipe.seed}/step {self._at.step * self._processes + self._rank}")
        torch.manual_seed(random.getrandbits(63))
        for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * min(done / _WARMUP, (1 - done) / (1 - _WARMUP))
        with self._accelerator.autocast():
            logits, rows = self._network(lessons, recipe, random, self._at.step)
        loss = self._network.loss(logits, rows, recipe)
        self._accelerator.backward(loss)
        if self._processes > 1:
            self._average_gradients()
        self._accelerator.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return loss.item()

    def _average_gradients(self) -> None:
        gradients = []
        for weight in (weight for weight in self._network.parameters() if weight.requires_grad):
            weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
            gradients.append(weight.grad)
        mean = self._accelerator.reduce(torch.cat([gradient.flatten() for gradient in gradients]), "mean")
        for gradient, part in zip(gradients, mean.split([gradient.numel() for gradient in gradients]), strict=True):
            gradient.copy_(part.view_as(gradient))

    def _evaluate(self) -> float:
        with self._accelerator.autocast():
            trial = Trial(self._network.lexicon, self._network.eval(), self._course.held_out)
        f1 = trial.f1(tune(trial, self._decoding))
        if f1 >= self._at.best_f1:
            self._at.best_f1 = f1
            weights = self._network.state_dict()
            self._at.best_weights = {name: weight.to("cpu", copy=True) for name, weight in weights.items()}
        return f1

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


def default_decoding(recipe: Recipe) -> Decoding:
    return Decoding() if recipe.dt_loss else PLAIN


def precision() -> str:
    """bf16 where the hardware computes in it. Emulated, it is slower than fp32."""
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "no"
    if torch.backends.mps.is_available():
        return "no"
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "no"

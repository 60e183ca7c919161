"""The optimisation loop. It saves its state periodically, and a resumed run equals an uninterrupted one."""

import math
import random
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch
from safetensors.torch import load_file
from tensorboardX import SummaryWriter
from torch import Tensor, nn
from tqdm import tqdm

from mmee.runtime.storage import save_tensors

SAVE_INTERVAL_SECONDS = 120.0
_WARMUP_FRACTION = 0.05

type Step = Callable[[], Tensor]  # computes one batch's loss
type ScheduledStep = tuple[float, Step]  # with its position in the run, from 0 to 1


@dataclass
class ParameterGroup:
    parameters: list[nn.Parameter]
    learning_rate: float
    weight_decay: float = 0.01


@dataclass
class EarlyStopping:
    """Stops a stage after `patience` evaluations without improvement, and restores the best weights."""

    compute_scores: Callable[[], dict[str, float]]  # their mean is maximised
    evaluation_count: int
    patience: int


@dataclass
class _Progress:
    completed_steps: int = 0
    best_score: float = -math.inf
    evaluations_without_improvement: int = 0
    best_weights: Sequence[Tensor] = ()


def unfreeze_parameters(*modules: nn.Module) -> list[nn.Parameter]:
    """Put `modules` in training mode with gradients, and return their parameters."""
    return [parameter for module in modules for parameter in module.train().requires_grad_().parameters()]


def schedule_evenly(steps: Sequence[Step]) -> list[ScheduledStep]:
    return [((index + 0.5) / len(steps), step) for index, step in enumerate(steps)]


def interleave_steps(scheduled_steps: Iterable[ScheduledStep]) -> list[Step]:
    return [step for _, step in sorted(scheduled_steps, key=lambda scheduled: scheduled[0])]


def sample_batches(item_count: int, batch_size: int, batch_count: int, rng: random.Random) -> list[list[int]]:
    """Return `batch_count` batches of indices, from shuffled epochs over `item_count` items."""
    size = min(batch_size, item_count)
    batches: list[list[int]] = []
    while len(batches) < batch_count:
        shuffled = rng.sample(range(item_count), item_count)
        batches += [shuffled[start : start + size] for start in range(0, item_count - size + 1, size)]
    return batches[:batch_count]


def create_step_rng() -> random.Random:
    """Return a generator for the current step, which is the same in a resumed run."""
    return random.Random(int(torch.randint(2**31, ())))


def optimize(
    steps: Sequence[Step],
    groups: Sequence[ParameterGroup],
    seed: int,
    state_path: Path,
    early_stopping: EarlyStopping | None = None,
) -> None:
    """Minimise each step's loss with AdamW, under linear warm-up and decay. Resume from `state_path` if it exists."""
    parameters = [parameter for group in groups for parameter in group.parameters]
    options = [{"params": group.parameters, "weight_decay": group.weight_decay} for group in groups]
    optimizer = torch.optim.AdamW(options, betas=(0.9, 0.98), fused=True)
    progress = _restore_state(optimizer, parameters, state_path) if state_path.exists() else _Progress()
    evaluation_count = early_stopping.evaluation_count if early_stopping else 0
    evaluation_steps = {round(len(steps) * (1 + index) / evaluation_count) for index in range(evaluation_count)}
    state_path.parent.mkdir(parents=True, exist_ok=True)
    last_save_time = time.monotonic()
    average_loss = None
    stage = state_path.stem.partition("-")[0]
    with (
        tqdm(desc=stage, total=len(steps), initial=progress.completed_steps, mininterval=2) as progress_bar,
        SummaryWriter(str(state_path.parent / "logs" / state_path.stem)) as log,
    ):
        while (index := progress.completed_steps) < len(steps):
            torch.manual_seed(seed * 1_000_003 + index)
            factor = min((index + 1) / (_WARMUP_FRACTION * len(steps)), 1 - index / len(steps))
            for option, group in zip(optimizer.param_groups, groups, strict=True):
                option["lr"] = group.learning_rate * factor
            optimizer.zero_grad()
            loss = steps[index]()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 2.0, foreach=True)
            optimizer.step()
            progress.completed_steps += 1
            log.add_scalar("loss", loss.item(), progress.completed_steps)
            average_loss = loss.item() if average_loss is None else 0.98 * average_loss + 0.02 * loss.item()
            progress_bar.set_postfix(loss=f"{average_loss:.3f}", refresh=False)
            progress_bar.update()
            if early_stopping and progress.completed_steps in evaluation_steps:
                _evaluate(early_stopping, progress, parameters, log)
                has_plateaued = progress.evaluations_without_improvement >= early_stopping.patience
                if has_plateaued or progress.completed_steps == len(steps):
                    tqdm.write(f"{stage}: keeping the weights that scored {progress.best_score:.1f} on dev", sys.stderr)
                    for parameter, value in zip(parameters, progress.best_weights, strict=True):
                        parameter.data.copy_(value)
                    progress = _Progress(len(steps))
            if progress.completed_steps == len(steps) or time.monotonic() - last_save_time >= SAVE_INTERVAL_SECONDS:
                _save_state(optimizer, parameters, progress, state_path)
                last_save_time = time.monotonic()


def _evaluate(
    early_stopping: EarlyStopping, progress: _Progress, parameters: list[nn.Parameter], log: SummaryWriter
) -> None:
    scores = early_stopping.compute_scores()
    for name, score in scores.items():
        log.add_scalar(f"dev/{name}", score, progress.completed_steps)
    summary = ", ".join(f"{name} F1 {score:.1f}" for name, score in scores.items())
    tqdm.write(f"step {progress.completed_steps}, dev: {summary}", sys.stderr)
    mean_score = fmean(scores.values())
    if mean_score >= progress.best_score:
        progress.best_score = mean_score
        progress.evaluations_without_improvement = 0
        progress.best_weights = [parameter.detach().clone() for parameter in parameters]
    else:
        progress.evaluations_without_improvement += 1


def _save_state(
    optimizer: torch.optim.Optimizer, parameters: list[nn.Parameter], progress: _Progress, path: Path
) -> None:
    counters = [progress.completed_steps, progress.best_score, progress.evaluations_without_improvement]
    tensors = {"progress": torch.tensor(counters, dtype=torch.float64)}
    for index, parameter in enumerate(parameters):
        state = {"value": parameter, **optimizer.state.get(parameter, {})}
        if progress.best_weights:
            state["best"] = progress.best_weights[index]
        tensors |= {f"{index}.{name}": tensor for name, tensor in state.items()}
    save_tensors(tensors, path)


def _restore_state(optimizer: torch.optim.Optimizer, parameters: list[nn.Parameter], path: Path) -> _Progress:
    tensors = load_file(path, device=str(parameters[0].device))
    completed_steps, best_score, evaluations_without_improvement = tensors.pop("progress").tolist()
    best_keys = [key for index in range(len(parameters)) if (key := f"{index}.best") in tensors]
    best_weights = [tensors.pop(key).clone() for key in best_keys]
    for key, tensor in tensors.items():
        index, name = key.split(".")
        if name == "value":
            parameters[int(index)].data.copy_(tensor)
        else:
            optimizer.state[parameters[int(index)]][name] = tensor.clone()
    return _Progress(int(completed_steps), best_score, int(evaluations_without_improvement), best_weights)

"""Records what PyTorch's optimizers and schedulers give. Run it with a Python that has PyTorch."""

import copy
import json
from pathlib import Path

import torch

DECAY = {"lr": 0.1, "weight_decay": 0.3}
MOMENTS = {**DECAY, "betas": (0.7, 0.9), "eps": 0.01, "maximize": True}
OPTIMIZERS = {
    "SGD": [
        {**DECAY, "momentum": 0.8, "dampening": 0.4, "maximize": True},
        {"lr": 0.1, "momentum": 0.8, "nesterov": True},
    ],
    "Adam": [{**MOMENTS, "amsgrad": True}, {**DECAY, "decoupled_weight_decay": True}],
    "AdamW": [{**MOMENTS, "amsgrad": True}],
    "Adamax": [MOMENTS],
    "NAdam": [{**MOMENTS, "momentum_decay": 0.5}, {**DECAY, "decoupled_weight_decay": True}],
    "RAdam": [MOMENTS, {**DECAY, "decoupled_weight_decay": True}],
    "RMSprop": [
        {**DECAY, "alpha": 0.8, "eps": 0.01, "momentum": 0.5, "centered": True, "maximize": True}
    ],
    "Adagrad": [
        {**DECAY, "lr_decay": 0.2, "initial_accumulator_value": 2, "eps": 0.01, "maximize": True}
    ],
    "Adadelta": [{**DECAY, "rho": 0.7, "eps": 0.01, "maximize": True}],
    "ASGD": [{**DECAY, "lambd": 0.2, "alpha": 0.6, "t0": 3, "maximize": True}],
    "Rprop": [{"lr": 0.1, "etas": (0.3, 1.5), "step_sizes": (0.02, 0.2), "maximize": True}],
}

lr = torch.optim.lr_scheduler
# Each schedule as ndloom spells it, the steps to follow it for, and PyTorch's.
SCHEDULES = [
    ("step_decay(3)", 8, lambda o: lr.StepLR(o, 3)),
    ("multi_step([5, 2, 5], 0.5)", 8, lambda o: lr.MultiStepLR(o, [5, 2, 5], 0.5)),
    ("exponential(0.9)", 4, lambda o: lr.ExponentialLR(o, 0.9)),
    ("linear(4, 0.25, 0.75)", 7, lambda o: lr.LinearLR(o, 0.25, 0.75, 4)),
    ("polynomial(5, 1.5)", 8, lambda o: lr.PolynomialLR(o, 5, 1.5)),
    ("cosine(6, 0.1)", 7, lambda o: lr.CosineAnnealingLR(o, 6, 0.05)),
    ("cosine_restarts(3)", 8, lambda o: lr.CosineAnnealingWarmRestarts(o, 3)),
    ("cosine_restarts(2, 3, 0.1)", 12, lambda o: lr.CosineAnnealingWarmRestarts(o, 2, 3, 0.05)),
    ("one_cycle(12)", 12, lambda o: lr.OneCycleLR(o, 0.5, 12)),
    (
        "one_cycle(8, 0.5, 0.2, 0.02, True)",
        8,
        lambda o: lr.OneCycleLR(
            o, 0.5, 8, pct_start=0.5, anneal_strategy="linear", div_factor=5, final_div_factor=10
        ),
    ),
    (
        "warm_up(3, cosine(5), 0.1)",
        9,
        lambda o: lr.SequentialLR(o, [lr.LinearLR(o, 0.1, 1, 3), lr.CosineAnnealingLR(o, 5)], [3]),
    ),
]
MEASURES = [5, 4, 3.9, 4.1, 4, 3, 6, 6, 6.2, 6, 6, 2.8, 6, 6, 6, 6, 6, 6, 6, 6]
PLATEAUS = [
    {},
    {"factor": 0.5, "patience": 1, "threshold": 0.1, "cooldown": 2, "min_lr": 0.05},
    {"factor": 0.5, "patience": 2, "threshold": 0.3, "relative": False, "maximize": True},
]


def record_optimizer(name, settings):
    """The parameter and the state dictionary after 5 steps, and after 12."""
    x = torch.tensor([0.5, -1.5], requires_grad=True)
    optimizer = getattr(torch.optim, name)([x], **settings)
    stages = []
    for step in range(12):
        x.grad = torch.sin(3 * x.detach() + step)
        optimizer.step()
        if step in (4, 11):
            stages.append([x.tolist(), copy.deepcopy(optimizer.state_dict())])
    return [name, settings, *stages[0], stages[1][0], stages[1][1]["state"].get(0, {})]


def record_rates(make, arguments):
    optimizer = torch.optim.SGD([torch.ones(1)], 0.5)
    scheduler, rates = make(optimizer), []
    for each in arguments:
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step(*each)
    return rates


def record_plateau(relative=True, maximize=False, **settings):
    settings.update(mode="max" if maximize else "min", threshold_mode="rel" if relative else "abs")
    return record_rates(lambda o: lr.ReduceLROnPlateau(o, **settings), zip(MEASURES))


def write(name, cases):
    lines = [json.dumps(case, separators=(",", ":"), default=torch.Tensor.tolist) for case in cases]
    Path(__file__).with_name(f"{name}.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    write("optimizers", [record_optimizer(n, s) for n in OPTIMIZERS for s in [{}, *OPTIMIZERS[n]]])
    write("schedules", [[call, record_rates(make, [()] * n)] for call, n, make in SCHEDULES])
    write("plateaus", [[each, MEASURES, record_plateau(**each)] for each in PLATEAUS])

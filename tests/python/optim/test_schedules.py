"""Schedules of learning rates, against PyTorch's recorded ones."""

import json
import pickle
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest
from ndloom import optim
from ndloom.optim import schedules


def recorded(name):
    return json.loads(Path(__file__).with_name(f"{name}.json").read_text())


def descent(*rates):
    return optim.SGD([{"params": nl.ones(1), "lr": rate} for rate in rates])


def rates_of(optimizer):
    return [group["lr"] for group in optimizer.param_groups]


def made(call):
    return eval(call, vars(schedules).copy())


@pytest.mark.parametrize(("call", "expected"), recorded("schedules"))
def test_rates_are_pytorchs(call, expected):
    optimizer = descent(0.5, 2)
    scheduler = optim.Scheduler(optimizer, made(call))
    for rate in expected:
        assert rates_of(optimizer) == pytest.approx([rate, 4 * rate], rel=1e-9, abs=1e-15)
        scheduler.step()


@pytest.mark.parametrize(("settings", "measures", "expected"), recorded("plateaus"))
def test_plateaus_are_pytorchs_even_if_resumed_at_each_step(settings, measures, expected, tmp_path):
    optimizer = descent(0.5)
    plateau = optim.Plateau(optimizer, **settings)
    for measure, rate in zip(measures, expected, strict=True):
        assert optimizer.lr == rate
        nl.save(tmp_path / "plateau", plateau.state_dict())
        plateau = optim.Plateau(optimizer, **settings)
        plateau.load_state_dict(nl.load(tmp_path / "plateau"))
        plateau.step(nl.tensor(measure, "float64"))


def test_plateaus_of_negative_and_undefined_measures():
    optimizer = descent(1, 0.125)
    plateau = optim.Plateau(optimizer, 0.5, 0, threshold=0.1, min_lr=0.2)
    found = []
    for measure in (np.nan, -10, -10.5, -12, np.nan):
        plateau.step(measure)
        found.append(rates_of(optimizer))
    assert found == [[rate, 0.125] for rate in (0.5, 0.5, 0.25, 0.25, 0.2)]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("cosine(2, 0.5)", [1, 0.75, 0.5, 0.5]),
        ("polynomial(2, 2, 0.5)", [1, 0.625, 0.5, 0.5]),
        ("one_cycle(3, 0, 0.5, 0.25, True)", [0.75, 0.5, 0.25, 0.25]),
        ("one_cycle(3, 1, 0.5, 0.25)", [0.5, 0.75, 1, 0.25]),
        ("one_cycle(2, 0.5, 0.5, 0.25)", [1, 0.25, 0.25, 0.25]),
        ("warm_up(2)", [0, 0.5, 1, 1]),
        ("warm_up(0, exponential(2))", [1, 2, 4, 8]),
        ("warm_up(2, lambda step: 4 - step)", [0, 2, 4, 3]),
    ],
)
def test_the_ends_of_schedules(call, expected):
    assert list(map(made(call), range(4))) == pytest.approx(expected)


def test_a_late_restart_is_found_at_once():
    assert schedules.cosine_restarts(1, 2)(2**50 - 1) == 1
    assert schedules.cosine_restarts(2)(10**18 + 1) == pytest.approx(0.5)


def test_a_scheduler_resumes_over_rates_that_have_already_fallen(tmp_path):
    schedule = schedules.warm_up(2, schedules.cosine(7))
    first = optim.Scheduler(descent(0.3, 0.7), schedule)
    for _ in range(4):
        first.step()
    nl.save(tmp_path / "run", [first.optimizer.state_dict(), first.state_dict()])
    saved = nl.load(tmp_path / "run")
    optimizer = descent(1, 1)
    optimizer.load_state_dict(saved[0])
    second = optim.Scheduler(optimizer, schedule)
    second.load_state_dict(saved[1])
    for _ in range(3):
        assert rates_of(optimizer) == rates_of(first.optimizer)
        first.step()
        second.step()


def test_a_later_group_joins_the_schedule():
    optimizer = descent(1)
    scheduler = optim.Scheduler(optimizer, schedules.exponential(0.5))
    scheduler.step()
    optimizer.add_param_group({"params": nl.ones(1), "lr": 8})
    assert scheduler.state_dict() == {"steps": 1, "base_lrs": [1, 8]}
    scheduler.step()
    assert rates_of(optimizer) == [0.25, 2]


def test_schedulers_pickle():
    optimizer = descent(1)
    plateau = optim.Plateau(optimizer, 0.25, 0)
    plateau.step(1)
    both = optim.Scheduler(optimizer, schedules.warm_up(0, schedules.linear(2))), plateau
    scheduler, plateau = pickle.loads(pickle.dumps(both))
    scheduler.step()
    plateau.step(2)
    assert (scheduler.optimizer.lr, optimizer.lr) == (0.125, 1)
    assert repr(scheduler.schedule) == "warm_up(0, linear(2, 1.0, 0.0), 0.0)"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("step_decay(0)", "period is 0"),
        ("multi_step([-1])", "a milestone is -1"),
        ("exponential(-0.5)", "factor is -0.5"),
        ("linear(3, float('nan'))", "start is nan"),
        ("polynomial(3, -1)", "power is -1"),
        ("cosine(0)", "steps is 0"),
        ("cosine_restarts(2, 0)", "growth is 0"),
        ("one_cycle(5, 30)", "rise is 30"),
        ("warm_up(-1)", "steps is -1"),
    ],
)
def test_bad_settings(call, message):
    with pytest.raises(ValueError, match=f"{call.partition('(')[0]}: {message}"):
        made(call)


def test_a_failed_call_changes_nothing():
    optimizer = descent(1, 2)
    scheduler = optim.Scheduler(optimizer, lambda step: 1 - 2 * step)
    with pytest.raises(ValueError, match="Scheduler: the rate for step 1 is -1"):
        scheduler.step()
    with pytest.raises(ValueError, match=r"\['base_lrs'\] has length 1, but must have 2"):
        scheduler.load_state_dict({"steps": 0, "base_lrs": [5]})
    with pytest.raises(ValueError, match=r"\['steps'\] is 0.5, but must be a count"):
        scheduler.load_state_dict({"steps": 0.5, "base_lrs": [5, 6]})
    assert (scheduler.steps, rates_of(optimizer)) == (0, [1, 2])
    with pytest.raises(ValueError, match="Plateau: factor is 1"):
        optim.Plateau(optimizer, 1)
    plateau = optim.Plateau(optimizer)
    with pytest.raises(ValueError, match="the state lacks 'cooling'"):
        plateau.load_state_dict({"best": 1.0, "failures": 3})
    assert plateau.state_dict() == {"best": None, "failures": 0, "cooling": 0}

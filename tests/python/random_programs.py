"""Random tensor programs, written while they run on the sync engine beside a NumPy model.

A step is a function of the variables that works on tensors and NumPy arrays alike. The model
takes over the tensor's bits after checking each inexact result, so errors never add up.
"""

import operator
import random

import ndloom as nl
import numpy as np
from support import EPSILON, to_numpy, widened

EXACT_UNARY = ["negative", "abs", "square", "floor", "positive"]
EXACT_BINARY = ["add", "subtract", "multiply", "maximum", "less"]
IN_PLACE = {"add": operator.iadd, "subtract": operator.isub, "multiply": operator.imul}
SLICES = [np.s_[:], np.s_[1:], np.s_[:-1], np.s_[::-1], np.s_[::2], np.s_[1::2], np.s_[:1]]


class Run:
    """The state of one execution."""

    def __init__(self):
        self.tensors = {}
        self.shared = {}
        self.observed = []

    def observe(self, name):
        values = to_numpy(self.tensors[name])
        if values.dtype.kind == "f":
            values[np.isnan(values)] = np.nan  # Payloads may differ.
        self.observed.append((name, self.tensors[name].strides, values.tobytes()))


def replay(steps):
    nl.random.seed(1)
    run = Run()
    for step in steps:
        step(run)
    return run.observed


def broadcasts(source, target):
    pairs = zip(source[::-1], target[::-1], strict=False)
    return len(source) <= len(target) and all(s in (1, t) for s, t in pairs)


class Author:
    """Writes one program over matrices of about `side` x `side` elements."""

    def __init__(self, seed, side, device):
        self.random = random.Random(seed)
        self.side = side
        self.device = device
        self.steps = []
        self.run = Run()
        self.model = {}
        self.count = 0

    def write(self, length):
        nl.random.seed(1)
        actions = [self.create, self.fill, self.draw, self.cast, self.smooth, self.select]
        actions += [self.join, self.multiply, self.read, self.shift, self.add_transpose]
        actions += 2 * [self.unary, self.reduce, self.assign] + 4 * [self.view, self.update]
        actions += 6 * [self.binary] + 10 * [self.drop]
        if self.device == "cpu" and self.random.random() < 0.5:
            actions += [self.share, self.poke, self.poke]
        with np.errstate(all="ignore"):
            while len(self.steps) < length:
                (self.random.choice(actions) if len(self.model) > 2 else self.create)()
            for name in self.model:
                self.read(name)
        return self.steps, self.run.observed

    def emit(self, step):
        self.steps.append(step)
        step(self.run)

    def pick(self, accept=lambda array: True):
        """Recent variables are likelier, which makes chains."""
        names = [name for name, array in self.model.items() if accept(array)]
        return self.random.choices(names, range(1, len(names) + 1))[0] if names else None

    def number(self):
        return self.pick(lambda array: array.dtype != bool)

    def real(self):
        return self.pick(lambda array: array.dtype.kind == "f")

    def partner(self, name, kinds="bif"):
        shape = self.model[name].shape
        return self.pick(lambda array: broadcasts(array.shape, shape) and array.dtype.kind in kinds)

    def define(self, compute, expect, scale=None):
        """Adds a variable. `expect(dtype)` is its value; with `scale`, up to rounding errors."""
        name = self.count = self.count + 1
        self.emit(lambda run: run.tensors.__setitem__(name, compute(run.tensors)))
        tensor = self.run.tensors[name]
        values = to_numpy(tensor)
        expected = np.asarray(expect(values.dtype)).astype(values.dtype)
        assert values.shape == expected.shape
        if scale is None:
            np.testing.assert_array_equal(values, expected)
        else:
            error = np.abs(widened(values) - expected)
            info = np.finfo(values.dtype)
            bound = 16 * (EPSILON[values.dtype.name] * scale + float(info.smallest_subnormal))
            assert not np.any((error > bound) & (scale < info.max / 4))
        strides = [stride * values.itemsize for stride in tensor.strides]
        self.model[name] = np.ndarray(
            values.shape, values.dtype, bytearray(values.nbytes + 8), 0, strides
        )
        self.model[name][...] = values
        return name

    def new_shape(self):
        side = self.side
        return self.random.choice([(side, side)] * 5 + [(side,), (side, 1), (2, side, side // 2)])

    def create(self):
        dtype = self.random.choice(["float32"] * 4 + ["float64", "float16", "int32"])
        generator = np.random.default_rng(self.random.getrandbits(32))
        values = (3 * generator.standard_normal(self.new_shape())).astype(dtype)
        self.define(lambda _: nl.tensor(values, device=self.device), lambda _: values)

    def fill(self):
        shape, value = self.new_shape(), self.random.choice([0.0, 1.5])
        self.define(
            lambda _: nl.full(shape, value, device=self.device), lambda _: np.full(shape, value)
        )

    def draw(self):
        shape = self.new_shape()
        self.define(
            lambda _: nl.random.uniform(shape, device=self.device),
            lambda _: to_numpy(self.run.tensors[self.count]),
        )

    def cast(self):
        x, dtype = self.pick(), self.random.choice(["float16", "float32", "float64"])
        self.define(lambda t: t[x].astype(dtype), lambda _: self.model[x])

    def unary(self):
        if x := self.number():
            op = self.random.choice(EXACT_UNARY)
            self.define(lambda t: getattr(nl, op)(t[x]), lambda _: getattr(np, op)(self.model[x]))

    def smooth(self):
        if x := self.real():
            op = self.random.choice(["tanh", "sin"])
            expected = getattr(np, op)(widened(self.model[x]))
            self.define(lambda t: getattr(nl, op)(t[x]), lambda _: expected, np.abs(expected))

    def combined(self, op, a, b):
        """The model's result, with operands promoted by this library's rules."""
        dtype = np.result_type(self.model[a], self.model[b])
        floats = [self.model[x].dtype for x in (a, b) if self.model[x].dtype.kind == "f"]
        if len(floats) == 1:
            dtype = floats[0]
        return getattr(np, op)(self.model[a].astype(dtype), self.model[b].astype(dtype))

    def binary(self):
        if not (a := self.number()):
            return
        op = self.random.choice(EXACT_BINARY)
        if self.random.random() < 0.25:
            self.define(
                lambda t: getattr(nl, op)(t[a], 3), lambda _: getattr(np, op)(self.model[a], 3)
            )
        else:
            b = self.partner(a)
            self.define(lambda t: getattr(nl, op)(t[b], t[a]), lambda _: self.combined(op, b, a))

    def select(self):
        if a := self.real():
            mask = self.partner(a)
            self.define(
                lambda t: nl.where(t[mask], t[a], -1),
                lambda _: np.where(self.model[mask], self.model[a], -1),
            )

    def reduce(self):
        if not (x := self.pick(lambda array: array.size > 0 and array.dtype.kind == "f")):
            return
        array = self.model[x]
        op = self.random.choice(["sum", "mean", "max", "argmin"])
        options = {"axis": self.random.choice([None, *range(array.ndim)])}
        options["keepdims"] = self.random.random() < 0.7
        adds = op in ("sum", "mean")
        self.define(
            lambda t: getattr(nl, op)(t[x], **options),
            lambda _: getattr(np, op)(array.astype(np.longdouble), **options),
            getattr(np, op)(np.abs(widened(array)), **options) if adds else None,
        )

    def multiply(self):
        if a := self.pick(lambda x: x.ndim == 2 and x.dtype == np.float32 and x.size < 10**5):
            left = widened(self.model[a])
            scale = abs(left) @ abs(left.T) * (1 + left.shape[1] / 32)  # Each step may round.
            self.define(lambda t: t[a] @ t[a].T, lambda _: left @ left.T, scale)

    def join(self):
        if x := self.pick(lambda array: array.ndim == 2):
            axis = self.random.randrange(2)
            head, tail = (np.s_[:],) * axis + (np.s_[:3],), (np.s_[:],) * axis + (np.s_[3:],)
            self.define(
                lambda t: nl.concat([t[x][tail], t[x][head]], axis),
                lambda _: np.concatenate([self.model[x][tail], self.model[x][head]], axis),
            )

    def alias(self, x, function):
        name = self.count = self.count + 1
        self.emit(lambda run: run.tensors.__setitem__(name, function(run.tensors[x])))
        self.model[name] = function(self.model[x])
        return name

    def view(self):
        x = self.pick()
        shape = self.model[x].shape
        key = (*(self.random.choice(SLICES) for _ in shape), ...)
        choices = [
            lambda a: a[key],
            lambda a: a.T,
            lambda a: a[...],
            lambda a: a.reshape(shape[::-1]),
        ]
        self.alias(x, self.random.choice(choices))

    def update(self, a=None, b=None):
        if not (a := a or self.number()):
            return
        b = b or self.partner(a, "bif" if self.model[a].dtype.kind == "f" else "bi")
        op = self.random.choice(list(IN_PLACE))
        if self.random.random() < 0.7:
            self.emit(lambda run: IN_PLACE[op](run.tensors[a], run.tensors[b]))
        else:
            self.emit(
                lambda run: getattr(nl, op)(run.tensors[a], run.tensors[b], out=run.tensors[a])
            )
        self.model[a][...] = self.combined(op, a, b)

    def assign(self):
        if a := self.real():
            b = self.partner(a) if self.random.random() < 0.7 else None
            self.emit(lambda run: run.tensors[a].__setitem__(..., run.tensors[b] if b else 2))
            self.model[a][...] = self.model[b].copy() if b else 2

    def shift(self):
        if x := self.pick(lambda array: array.ndim > 0 and array.dtype != bool):
            self.update(self.alias(x, lambda a: a[1:]), self.alias(x, lambda a: a[:-1]))

    def add_transpose(self):
        if x := self.pick(lambda array: array.shape == array.T.shape and array.dtype != bool):
            doubled = self.define(lambda t: t[x].T * 2, lambda _: self.model[x].T * 2)
            self.update(x, doubled)
            self.drop(doubled)

    def drop(self, name=None):
        name = name or self.pick()
        self.emit(lambda run: (run.tensors.pop(name), run.shared.pop(name, None)))
        del self.model[name]

    def share(self):
        x = self.pick()
        self.emit(lambda run: run.shared.__setitem__(x, run.tensors[x].numpy()))

    def poke(self):
        if self.run.shared:
            x, value = self.random.choice(list(self.run.shared)), self.random.randrange(2)
            self.emit(lambda run: run.shared[x].fill(value))
            self.model[x].fill(value)

    def read(self, name=None):
        name = name or self.pick()
        self.emit(lambda run: run.observe(name))
        np.testing.assert_array_equal(to_numpy(self.run.tensors[name]), self.model[name])

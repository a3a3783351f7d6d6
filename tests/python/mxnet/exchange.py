"""Models that go between MXNet and its dialect, with either as the writer.

exchange.py write FOLDER    exports them, with their inputs and outputs
exchange.py check FOLDER    raises unless they give those outputs here
"""

import sys
from pathlib import Path

import mxnet as mx
from mxnet import gluon, nd
from mxnet.gluon import nn, rnn


class Unrolled(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.table, self.cell = nn.Embedding(5, 3), rnn.GRUCell(2)

    def hybrid_forward(self, F, x):
        steps, _ = self.cell.unroll(3, self.table(F.abs(x)), merge_outputs=True)
        return F.softmax(1 - steps / 2)


def in_a_row(*blocks):
    row = nn.HybridSequential()
    row.add(*blocks)
    return row


def models():
    images = [nn.Conv2D(4, 3, 2, 1), nn.BatchNorm(), nn.PReLU(), nn.MaxPool2D(), nn.Dropout(0.5)]
    images += [nn.Conv2DTranspose(2, 2), nn.GlobalAvgPool2D(), nn.Dense(7)]
    yield "images", in_a_row(*images), (2, 3, 9, 8)
    sequences = [rnn.LSTM(3, 2, "NTC", bidirectional=True), nn.LayerNorm(), nn.Dense(2)]
    yield "sequences", in_a_row(*sequences), (2, 4, 3)
    yield "unrolled", Unrolled(), (2, 3)


def write(folder):
    folder.mkdir(exist_ok=True)
    for name, model, shape in models():
        model.initialize(mx.init.Normal(0.5))
        model.hybridize()
        data = nd.random.normal(0, 2, shape)
        with mx.autograd.record():
            output = model(data)
        output.backward()  # MXNet moves its running statistics only now.
        nd.save(str(folder / f"{name}.nd"), [data, model(data)])
        model.export(str(folder / name))
        model.save_parameters(str(folder / f"{name}.params"))


def check(folder):
    for name, model, _ in models():
        prefix = str(folder / name)
        data, expected = nd.load(f"{prefix}.nd")
        model.load_parameters(f"{prefix}.params")
        block = gluon.SymbolBlock.imports(f"{prefix}-symbol.json", "data", f"{prefix}-0000.params")
        module = mx.mod.Module.load(prefix, 0, label_names=None)
        module.bind([("data", data.shape)], for_training=False)
        for found in (model(data), block(data), module.predict(data), block(data[:1])):
            mx.test_utils.assert_almost_equal(found, expected[: len(found)], 1e-4, 1e-5)


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))

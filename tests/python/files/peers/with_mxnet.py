"""Files written and read by MXNet 1.9."""

import pickle

import mxnet as mx
import numpy as np
from common import extremes, main, summarise, summarise_array

DTYPES = ["float16", "float32", "float64", "int8", "int32", "int64", "uint8"]


def write_trainer_states(path):
    path.parent.mkdir(exist_ok=True)
    layer = mx.gluon.nn.Dense(1, in_units=2, use_bias=False)
    layer.initialize()
    schedule = mx.lr_scheduler.FactorScheduler(2, 0.5, base_lr=0.25)
    settings = {"beta1": 0.5, "beta2": 0.75, "learning_rate": 0.25, "lr_scheduler": schedule}
    trainer = mx.gluon.Trainer(layer.collect_params(), "adam", settings)
    with mx.autograd.record():
        output = layer(mx.nd.array([[2, 4]]))
    output.backward()
    trainer.step(1)
    trainer.save_states(str(path))


def write(folder):
    write_trainer_states(folder.with_name("mxnet_special") / "trainer.states")
    typed = {name: mx.nd.array(extremes(name), dtype=name) for name in DTYPES}
    mx.nd.save(str(folder / "dtypes.params"), typed)
    matrix = mx.nd.array([[0, 1.5, 0], [0, 0, 0], [2, 0, -3]])
    mx.nd.save(str(folder / "list.params"), [matrix, matrix[2], mx.nd.ones((1, 2, 1, 2))])
    mx.nd.save(str(folder / "names.params"), {"arg:权重": matrix, "aux:é/#": matrix[0]})
    sparse = {kind: matrix.tostype(kind) for kind in ("csr", "row_sparse")}
    unfilled = {f"empty_{kind}": mx.nd.sparse.zeros(kind, (2, 3)) for kind in sparse}
    mx.nd.save(str(folder / "sparse.params"), {**sparse, **unfilled})
    for protocol in (0, 2, 5):
        state = {"weight": matrix, "more": [typed["int64"], typed["float16"]], "epoch": 3}
        (folder / f"protocol{protocol}.pickle").write_bytes(pickle.dumps(state, protocol))
    (folder / "sparse.pickle").write_bytes(pickle.dumps(sparse, 4))
    with mx.util.np_shape(True), mx.util.np_array(True):
        shapes = {
            "scalar": mx.np.array(2.5),
            "empty": mx.np.zeros((0, 3)),
            "bool": mx.np.array(extremes("bool"), dtype="bool"),
        }
        mx.npx.save(str(folder / "numpy_shapes.params"), shapes)


def summarise_leaf(value):
    return summarise_array(np.asarray(value.asnumpy())) if hasattr(value, "asnumpy") else None


def read(path):
    if path.endswith(".pickle"):
        with open(path, "rb") as file:
            return summarise(pickle.load(file), summarise_leaf)
    if "numpy_shapes" in path:
        with mx.util.np_shape(True), mx.util.np_array(True):
            return summarise(mx.npx.load(path), summarise_leaf)
    return summarise(mx.nd.load(path), summarise_leaf)


main("mxnet", write, read)

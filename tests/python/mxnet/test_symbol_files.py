"""`-symbol.json` files: the real framework's, ours in the real framework, and broken ones."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ndloom import mxnet as mx
from ndloom._cli import main
from ndloom.mxnet import nd, sym
from PIL import Image

HERE = Path(__file__).parent
EXPORTED = HERE / "exported"
OURS = [sys.executable, "-m", "ndloom", "run"]


def test_models_that_mxnet_exported_give_its_outputs():
    subprocess.run([*OURS, HERE / "exchange.py", "check", EXPORTED], check=True)


def test_every_operator_gives_the_same_in_a_graph_and_its_shapes_are_inferred():
    *faults, count = subprocess.check_output([*OURS, HERE / "as_graphs.py"], text=True).splitlines()
    assert faults == []
    assert int(count) > 150


def test_our_exports_give_our_outputs(tmp_path):
    for command in ("write", "check"):
        subprocess.run([*OURS, HERE / "exchange.py", command, tmp_path], check=True)


def test_mxnet_loads_our_exports(tmp_path):
    if "NDLOOM_MXNET_PYTHON" not in os.environ:
        pytest.skip("NDLOOM_MXNET_PYTHON names no Python with mxnet")
    for python, command in ((OURS, "write"), ([os.environ["NDLOOM_MXNET_PYTHON"], "-E"], "check")):
        subprocess.run([*python, HERE / "exchange.py", command, tmp_path], check=True)


def test_the_manuals_example_ranks_the_classes(tmp_path):
    Image.new("RGB", (300, 260), (200, 30, 90)).save(tmp_path / "a.png")
    example = HERE.parents[2] / "examples/mxnet_checkpoint.py"
    text = subprocess.check_output([*OURS, example, EXPORTED / "images", "0", tmp_path / "a.png"])
    block = mx.gluon.SymbolBlock.imports(
        EXPORTED / "images-symbol.json", "data", EXPORTED / "images-0000.params"
    )
    scores = block(nd.array([200, 30, 90]).reshape(1, 3, 1, 1).tile((224, 224))).asnumpy()[0]
    assert [int(x.split()[1][:-1]) for x in text.splitlines()] == np.argsort(-scores)[:5].tolist()


def layer():
    return sym.FullyConnected(sym.var("data"), num_hidden=2, name="fc")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"op": "Proposal"}, "does not have the operator 'Proposal'"),
        ({"op": "save"}, "does not have the operator"),
        ({"op": None}, "'op' is missing"),
        ({"inputs": [[0, 0, 0]]}, "lacks its input 'weight'"),
        ({"inputs": [[0, 0]] * 4}, "has the inputs"),
        ({"inputs": [[3, 0]]}, "no output of an earlier node"),
        ({"inputs": [[-1, 0]]}, "no output of an earlier node"),
        ({"inputs": [[0, 1]]}, "'data' has no output 1"),
        ({"attrs": {"num_hidden": 2}}, "must be a string"),
        ({"attrs": {"num_hidden": "2", "colour": "red"}}, "no setting 'colour'"),
        ({"attrs": {"flatten": "__import__('os').abort()"}}, "must be made of numbers"),
        ({"attrs": {"num_hidden": "(1+1,)"}}, "no tuple of numbers"),
        ({"op": "split", "attrs": {"num_outputs": "9" * 12}}, "outputs, not 9"),
        ({"op": "Activation", "attrs": {}}, "needs the setting 'act_type'"),
        ({"op": "Custom", "attrs": {"op_type": "none"}}, "registered as 'none'"),
    ],
)
def test_a_bad_node_is_named_at_load(change, words):
    graph = json.loads(layer().tojson())
    graph["nodes"][-1] |= change
    with pytest.raises(mx.MXNetError, match=f"^node 3, 'fc': .*{words}"):
        sym.load_json(json.dumps(graph))


@pytest.mark.parametrize("text", ["", "[]", "{", '{"nodes": []}', "[" * 10**5, b"\xff\xfe\xfd"])
def test_other_text_is_no_symbol(text):
    with pytest.raises(mx.MXNetError, match="no symbol"):
        sym.load_json(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_an_editor_on_windows_loads(tmp_path, encoding):
    (path := tmp_path / "模型-symbol.json").write_text(layer().tojson(), encoding, newline="\r\n")
    assert sym.load(path).tojson() == layer().tojson()


def test_an_error_in_a_run_names_its_node():
    arrays = {"data": nd.ones((1, 3)), "fc_weight": nd.ones((2, 4)), "fc_bias": nd.ones(2)}
    with pytest.raises(mx.MXNetError, match=r"node 'fc'.*\(2, 3\), not \(2, 4\)"):
        layer().eval(**arrays)


def test_a_graph_may_be_deeper_than_pythons_stack():
    total = sym.var("x")
    for _ in range(5000):
        total = total + 1
    assert sym.load_json(total.tojson()).eval(x=nd.zeros(1))[0].asscalar() == 5000


def test_inspect_describes_a_symbol(capsys, tmp_path):
    sym.SoftmaxOutput(sym.BatchNorm(layer()), name="out").save(path := tmp_path / "a-symbol.json")
    assert main(["inspect", str(path)]) == 0
    assert capsys.readouterr().out.splitlines()[2:] == [
        "     1  SoftmaxOutput",
        "inputs: data, out_label",
        "outputs: out_output",
        "mxnet symbol: 3 operators, 4 parameters, 2 auxiliary states",
    ]
    path.write_text(path.read_text().replace("FullyConnected", "Other"))
    assert main(["inspect", str(path), "--json"]) == 1
    assert "node 3, 'fc': ndloom does not have the operator 'Other'" in capsys.readouterr().err

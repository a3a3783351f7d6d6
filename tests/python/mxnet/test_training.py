"""What the recorded cases cannot show of Gluon: failures, resuming, devices and randomness."""

import numpy as np
import pytest
from files.helpers import FIXTURES
from ndloom import mxnet as mx
from ndloom.mxnet import autograd, gluon, nd, sym
from ndloom.mxnet.gluon import nn, rnn
from ndloom.mxnet.test_utils import check_numeric_gradient


def network(last=2, ctx=None):
    net = nn.HybridSequential()
    net.add(nn.Conv1D(3, 2), nn.BatchNorm(), rnn.GRU(2, layout="NTC"), nn.Dense(last))
    mx.random.seed(0)
    net.initialize(mx.init.Xavier(), ctx)
    net(nd.ones((1, 2, 5), ctx))
    return net


def values(net):
    return [each.data().asnumpy() for each in net._collect_params_with_prefix().values()]


def train(net, trainer, steps, ctx=None):
    for step in steps:
        with autograd.record():
            loss = net(nd.sin(nd.arange(40, ctx=ctx) * (step + 1)).reshape(4, 2, 5)) ** 2
        loss.backward()
        trainer.step(4)


def test_a_load_that_fails_changes_nothing(tmp_path):
    other = network(3)
    other[0].weight.set_data(nd.ones((3, 2, 2)))
    other.save_parameters(tmp_path / "p")
    net = network()
    with pytest.raises(AssertionError, match=r"has the shape \(2, 6\), not \(3, 6\)"):
        net.load_parameters(tmp_path / "p")
    np.testing.assert_equal(values(net), values(network()))


@pytest.mark.parametrize("name", ["nadam", "nag"])
def test_training_resumes_bit_for_bit(tmp_path, name):
    def trainer_of(net):
        settings = {"lr_scheduler": mx.lr_scheduler.FactorScheduler(1, 0.9)}
        settings |= {"momentum": 0.9} if name == "nag" else {}
        return gluon.Trainer(net.collect_params(), name, settings)

    first, second = network(), network()
    train(first, trainer := trainer_of(first), range(2))
    first.save_parameters(tmp_path / "p")
    trainer.save_states(tmp_path / "s")
    train(first, trainer, range(2, 4))
    second.load_parameters(tmp_path / "p")
    (trainer := trainer_of(second)).load_states(tmp_path / "s")
    train(second, trainer, range(2, 4))
    np.testing.assert_equal(values(second), values(first))


def test_a_trainer_takes_the_states_that_mxnet_saved():
    trainer = gluon.Trainer(nn.Dense(1, use_bias=False).collect_params(), "adam")
    trainer.load_states(FIXTURES / "mxnet_special/trainer.states")
    assert [x.asnumpy().tolist() for x in trainer._updater.states[0]] == [[[1, 2]], [[1, 4]]]
    assert trainer.optimizer.num_update == 1


def test_a_graph_on_any_device_trains_like_direct_calls(device):
    ctx = mx.cpu() if device == "cpu" else mx.gpu()
    direct, graph = network(), network(ctx=ctx)
    graph.hybridize()
    for net, place in ((direct, None), (graph, ctx)):
        train(net, gluon.Trainer(net.collect_params(), "sgd"), range(2), place)
    for ours, expected in zip(values(graph), values(direct), strict=True):
        np.testing.assert_allclose(ours, expected, 1e-4, 1e-6)


def test_dropout_in_a_graph_follows_the_mode():
    block, x = nn.Dropout(0.5), nd.ones(1000)
    block.hybridize()
    with autograd.train_mode():
        assert 400 < (block(x) == 2).sum().asscalar() < 600
    assert block(x).sum().asscalar() == 1000


def test_prelus_gradient_where_mxnets_is_wrong():
    graph = sym.LeakyReLU(sym.var("x") * 2, act_type="prelu")
    check_numeric_gradient(
        graph, [np.array([[-1.0, 2], [3, -4]]), np.array([0.3, 0.5])], dtype="f8"
    )


def test_an_integer_gradient_that_is_unknown_raises():
    (x := nd.array([1, 2], dtype="int32")).attach_grad()
    with autograd.record():
        y = x * x + nd.cbrt(x)
    with pytest.raises(mx.MXNetError, match="cbrt: integers have no gradient"):
        y.backward()


def test_a_published_model_is_found_in_its_folder(tmp_path):
    zoo, x = gluon.model_zoo.vision, nd.ones((1, 3, 32, 32))
    with pytest.raises(FileNotFoundError, match=r"mobilenet0\.25-\*\.params"):
        zoo.mobilenet0_25(pretrained=True, root=tmp_path)
    (net := zoo.mobilenet0_25()).initialize(mx.init.MSRAPrelu())
    expected = net(x).asnumpy()
    net.save_parameters(tmp_path / "mobilenet0.25-9f83e440.params")
    np.testing.assert_equal(
        zoo.mobilenet0_25(pretrained=True, root=tmp_path)(x).asnumpy(), expected
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda: nn.Conv2D(1, 1, layout="NHWC"),
        lambda: nn.Embedding(2, 2, sparse_grad=True),
        lambda: gluon.Parameter("w", stype="row_sparse"),
        lambda: mx.kv.create("dist_sync"),
        lambda: sym.var("x", stype="csr"),
    ],
)
def test_what_is_left_out_says_so(call):
    with pytest.raises(mx.MXNetError, match="supported"):
        call()


def test_a_star_import_gives_the_modules():
    scope = {}
    exec("from ndloom.mxnet import *\nfrom ndloom.mxnet.test_utils import *", scope)
    assert (scope["sym"], scope["gluon"], scope["mx"], scope["np"]) == (sym, gluon, mx, np)

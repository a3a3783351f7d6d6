"""What the recorded cases cannot show of cells, data sets and `Model`."""

import numpy as np
import pytest
from ndloom import mindspore as ms
from ndloom.mindspore import Parameter, Tensor, dataset, nn, train


def network():
    return nn.SequentialCell(nn.Dense(3, 4), nn.BatchNorm1d(4), nn.Dense(4, 2))


def values(cell):
    return {each.name: each.asnumpy().copy() for each in cell.get_parameters()}


def batches():
    x = np.random.default_rng(0).normal(size=(8, 3)).astype("float32")
    return dataset.NumpySlicesDataset((x, np.arange(8) % 2), shuffle=False).batch(4)


def test_one_seed_decides_the_weights_and_the_order():
    def drawn(seed):
        ms.set_seed(seed)
        order = [int(row[0]) for row in dataset.NumpySlicesDataset(np.arange(20))]
        return (
            order,
            values(network())["0.weight"].tolist(),
            values(nn.GRU(1, 1))["bias_hh_l0"].tolist(),
        )

    assert drawn(1) == drawn(1)
    assert all(a != b for a, b in zip(drawn(1), drawn(2), strict=True))


def test_training_resumes_bit_for_bit_from_a_callbacks_checkpoint(tmp_path):
    def model():
        net = network()
        rates = nn.ExponentialDecayLR(0.1, 0.5, 2)
        return ms.Model(net, nn.CrossEntropyLoss(), nn.Adam(net.trainable_params(), rates))

    first, second = model(), model()
    first.train(2, batches(), train.ModelCheckpoint("a", tmp_path, train.CheckpointConfig(2)))
    ms.load_checkpoint(tmp_path / "a-1_2.ckpt", second.train_network, strict_load=True)
    second.train(2, batches(), initial_epoch=1)
    np.testing.assert_equal(values(second.train_network), values(first.train_network))


def test_a_second_run_leaves_the_first_ones_checkpoints(tmp_path):
    for _ in range(2):
        model = ms.Model(network(), nn.CrossEntropyLoss())
        config = train.CheckpointConfig(keep_checkpoint_max=1)
        model.train(1, batches(), train.ModelCheckpoint("a", tmp_path, config))
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a-1_2.ckpt", "a_1-1_2.ckpt"]


def test_a_load_that_fails_changes_nothing():
    before = values(net := network())
    saved = network().parameters_dict() | {"2.bias": Parameter(Tensor([1.0, 2, 3]))}
    with pytest.raises(RuntimeError, match=r"2\.bias is Float32 \(2,\), not Float32 \(3,\)"):
        ms.load_param_into_net(net, saved)
    np.testing.assert_equal(values(net), before)


def test_momentum_honours_nesterov_which_mindspores_cpu_kernel_ignores():
    weight = Parameter(Tensor([1.0]))
    nn.Momentum([weight], 0.1, 0.5, use_nesterov=True)((Tensor([1.0]),))
    assert weight.item() == pytest.approx(1 - 0.1 * 1.5)


@pytest.mark.parametrize("prepare", [lambda rows: rows, lambda rows: rows.map(abs).shuffle(4)])
def test_the_parts_of_a_shuffled_source_never_overlap(prepare):
    parts = prepare(dataset.NumpySlicesDataset(np.arange(20))).split([0.7, 0.3])
    for _ in range(2):
        assert sorted(int(row[0]) for part in parts for row in part) == list(range(20))


def test_a_loss_that_is_not_finite_stops_the_training():
    model = ms.Model(network(), lambda x, _: x.sum() * float("inf") * 0)
    with pytest.raises(ValueError, match="epoch: 1 step: 1: the loss is nan"):
        model.train(1, batches(), train.LossMonitor())


def test_export_says_that_there_is_no_mindir():
    with pytest.raises(NotImplementedError, match="no MindIR"):
        ms.export(network(), Tensor([[1.0, 2, 3]]), file_name="a", file_format="MINDIR")

"""Prints some outputs of a GluonCV classifier, detector and segmenter, directly and as graphs."""

import json

import gluoncv
import mxnet as mx
import numpy as np

MODELS = {
    "resnet18_v1b": {},
    "yolo3_mobilenet0.25_voc": {"pretrained_base": False},
    "fcn_resnet50_voc": {"pretrained_base": False, "crop_size": 64},
}


class Known(mx.init.Initializer):
    def _init_weight(self, name, array):
        draws = np.random.default_rng(array.size).uniform(-1, 1, array.shape)
        array[:] = draws * (3 * len(array) / array.size) ** 0.5


def sample(outputs):
    listed = [outputs] if isinstance(outputs, mx.nd.NDArray) else outputs
    flat = [each.asnumpy().ravel().astype(float) for each in listed]
    return [each[:: max(len(each) // 7, 1)].round(6).tolist() for each in flat]


def outputs_of(name):
    image = mx.nd.array(np.random.default_rng(0).normal(size=(1, 3, 64, 64)))
    net = gluoncv.model_zoo.get_model(name, **MODELS[name])
    net.initialize(Known(), force_reinit=True)
    direct = sample(net(image))
    net.hybridize()
    return direct, sample(net(image))


print(json.dumps({name: outputs_of(name) for name in MODELS}))

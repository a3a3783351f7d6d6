"""Times the zoo's classifiers on one image, on MXNet itself or under `ndloom run`."""

import statistics
import time

import mxnet as mx

for name in ("resnet18_v1", "resnet50_v1", "mobilenetv2_1.0", "squeezenet1.1"):
    net, image = mx.gluon.model_zoo.vision.get_model(name), mx.nd.ones((1, 3, 224, 224))
    net.initialize()
    net.hybridize(static_alloc=True, static_shape=True)
    times = []
    for _ in range(16):
        start = time.perf_counter()
        net(image).asnumpy()
        times.append(time.perf_counter() - start)
    print(f"{name}: {statistics.median(times[1:]) * 1000:.1f} ms")

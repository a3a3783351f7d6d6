"""Classifies an image with an MXNet checkpoint: mxnet_checkpoint.py PREFIX EPOCH IMAGE"""

import sys

import mxnet as mx

prefix, epoch, path = sys.argv[1:]
symbol, arguments, states = mx.model.load_checkpoint(prefix, int(epoch))

# Prepare the image as the model's own training did. This one took RGB from 0 to 255.
image, _ = mx.image.center_crop(mx.image.resize_short(mx.image.imread(path), 256), (224, 224))
batch = image.astype("float32").transpose((2, 0, 1)).expand_dims(0)

model = mx.mod.Module(symbol, label_names=None)
model.bind([("data", batch.shape)], for_training=False)
model.set_params(arguments, states)
scores = model.predict(batch)[0]
for index in scores.topk(k=min(5, len(scores)), dtype="int32").asnumpy():
    print(f"class {index}: {scores[int(index)].asscalar():.4f}")

"""Files written and read by MindSpore."""

import mindspore as ms
import numpy as np
from common import REALS, extremes, main, summarise, summarise_array, summary
from mindspore.train import serialization


def save(path, tensors, **options):
    entries = [{"name": name, "data": value} for name, value in tensors.items()]
    ms.save_checkpoint(entries, str(path), **options)


def write(folder):
    typed = {name: ms.Tensor(extremes(name)) for name in REALS}
    typed["bfloat16"] = ms.Tensor([1.5, -0.1, 3e38], ms.bfloat16)
    save(folder / "dtypes.ckpt", typed)
    weights = {"dense.权重": ms.Tensor(extremes("float32")), "scalar": ms.Tensor(2.5)}
    extras = {"epoch": 3, "rate": 0.25, "done": True, "note": "张量 run"}
    save(folder / "appended.ckpt", weights, append_dict=extras)
    save(folder / "crc.ckpt", weights, crc_check=True)
    save(folder / "refused_encrypted.ckpt", weights, enc_key=b"0123456789abcdef")
    serialization.SLICE_SIZE = 1  # In KiB. Ordinarily only a tensor over 512 MiB is sliced.
    save(folder / "slices.ckpt", {"long": ms.Tensor(np.arange(700, dtype="f4").reshape(7, 100))})


def summarise_leaf(value):
    if isinstance(value, str):
        return None
    if value.dtype == ms.bfloat16:
        halves = value.astype(ms.float32).asnumpy().view("u4") >> 16
        return summary("bfloat16", value.shape, halves.astype("u2").tobytes())
    return summarise_array(value.asnumpy())


def read(path):
    return summarise(ms.load_checkpoint(path, crc_check="crc" in path), summarise_leaf)


main("mindspore", write, read)

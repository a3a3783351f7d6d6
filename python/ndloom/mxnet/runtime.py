"""What this build can do, under the names of MXNet's options."""

from typing import NamedTuple

from .context import num_gpus

__all__ = ["Feature", "Features", "feature_list"]

_PRESENT = ("INT64_TENSOR_SIZE", "LAPACK", "BLAS_OPEN")
_ABSENT = """
CUDNN NCCL CUDA_RTC TENSORRT OPENMP JEMALLOC BLAS_ATLAS BLAS_MKL BLAS_APPLE MKLDNN OPENCV CAFFE
PROFILER DIST_KVSTORE SIGNAL_HANDLER DEBUG TVM_OP
"""


class Feature(NamedTuple):
    name: str
    enabled: bool

    def __repr__(self) -> str:
        return f"{'✔' if self.enabled else '✖'} {self.name}"


def feature_list() -> list[Feature]:
    known = {
        "CUDA": num_gpus() > 0,
        **dict.fromkeys(_PRESENT, True),
        **dict.fromkeys(_ABSENT.split(), False),
    }
    return [Feature(*each) for each in known.items()]


class Features(dict[str, Feature]):
    def __init__(self) -> None:
        super().__init__((each.name, each) for each in feature_list())

    def is_enabled(self, feature_name: str) -> bool:
        if feature_name.upper() not in self:
            raise RuntimeError(f"the feature {feature_name!r} is none of {', '.join(self)}")
        return self[feature_name.upper()].enabled

    def __repr__(self) -> str:
        return str(list(self.values()))

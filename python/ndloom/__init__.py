"""Tensors that are written like eager code and run like compiled code."""

import importlib as _importlib
import typing as _typing
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import _interop, _pickling, _stored_names  # noqa: F401
from . import linalg as linalg
from . import random as random
from ._api.autograd import enable_grad as enable_grad
from ._api.autograd import gradients as gradients
from ._api.autograd import no_grad as no_grad
from ._api.creation import arange as arange
from ._api.creation import asarray as asarray
from ._api.creation import empty as empty
from ._api.creation import empty_like as empty_like
from ._api.creation import eye as eye
from ._api.creation import from_dlpack as from_dlpack
from ._api.creation import from_numpy as from_numpy
from ._api.creation import full as full
from ._api.creation import full_like as full_like
from ._api.creation import linspace as linspace
from ._api.creation import ones as ones
from ._api.creation import ones_like as ones_like
from ._api.creation import tensor as tensor
from ._api.creation import zeros as zeros
from ._api.creation import zeros_like as zeros_like
from ._api.pooling import *  # noqa: F403
from ._api.printing import get_printoptions as get_printoptions
from ._api.printing import set_printoptions as set_printoptions
from ._api.profile import profile as profile
from ._api.runtime import synchronize as synchronize
from ._api.sequences import *  # noqa: F403
from ._api.tensor import Tensor as Tensor
from ._api.transforms import Function as Function
from ._api.transforms import grad as grad
from ._api.transforms import value_and_grad as value_and_grad
from ._api.tuples import broadcast_arrays as broadcast_arrays
from ._api.tuples import cumulative_max_with_indices as cumulative_max_with_indices
from ._api.tuples import cumulative_min_with_indices as cumulative_min_with_indices
from ._api.tuples import einsum as einsum
from ._api.tuples import histogram as histogram
from ._api.tuples import max_with_indices as max_with_indices
from ._api.tuples import median_with_indices as median_with_indices
from ._api.tuples import meshgrid as meshgrid
from ._api.tuples import min_with_indices as min_with_indices
from ._api.tuples import mode as mode
from ._api.tuples import tensordot as tensordot
from ._api.tuples import topk as topk
from ._api.tuples import unique_all as unique_all
from ._api.tuples import unique_consecutive as unique_consecutive
from ._api.tuples import unique_counts as unique_counts
from ._api.tuples import unique_inverse as unique_inverse
from ._api.type_info import __array_namespace_info__ as __array_namespace_info__
from ._api.type_info import broadcast_shapes as broadcast_shapes
from ._api.type_info import can_cast as can_cast
from ._api.type_info import finfo as finfo
from ._api.type_info import iinfo as iinfo
from ._api.type_info import isdtype as isdtype
from ._api.type_info import result_type as result_type
from ._core import empty_cache as empty_cache
from ._core import explain as explain
from ._core import get_engine as get_engine
from ._core import get_num_threads as get_num_threads
from ._core import get_simd_target as get_simd_target
from ._core import is_grad_enabled as is_grad_enabled
from ._core import memory_stats as memory_stats
from ._core import num_gpus as num_gpus
from ._core import reset_peak_memory as reset_peak_memory
from ._core import set_engine as set_engine
from ._core import set_num_threads as set_num_threads
from ._core import set_simd_target as set_simd_target
from ._core import simd_targets as simd_targets
from ._dialect.crossing import to_dialect as to_dialect
from ._dialect.importer import install as install
from ._files import inspect as inspect
from ._files import load as load
from ._files import save as save
from ._files.records import Record as Record
from ._foundation import near_misses as _near_misses
from ._foundation.device import Device as Device
from ._foundation.device import cpu as cpu
from ._foundation.device import gpu as gpu
from ._foundation.dtypes import DType as DType
from ._foundation.dtypes import bfloat16 as bfloat16
from ._foundation.dtypes import bool as bool
from ._foundation.dtypes import complex64 as complex64
from ._foundation.dtypes import complex128 as complex128
from ._foundation.dtypes import float16 as float16
from ._foundation.dtypes import float32 as float32
from ._foundation.dtypes import float64 as float64
from ._foundation.dtypes import int8 as int8
from ._foundation.dtypes import int16 as int16
from ._foundation.dtypes import int32 as int32
from ._foundation.dtypes import int64 as int64
from ._foundation.dtypes import uint8 as uint8
from ._foundation.dtypes import uint16 as uint16
from ._foundation.dtypes import uint32 as uint32
from ._foundation.dtypes import uint64 as uint64
from ._foundation.errors import AutogradError as AutogradError
from ._foundation.errors import AxisError as AxisError
from ._foundation.errors import DeviceError as DeviceError
from ._foundation.errors import FormatError as FormatError
from ._functions import *  # noqa: F403

newaxis = None

__array_api_version__ = "2025.12"
__version__ = "0.1.0"

if _typing.TYPE_CHECKING:
    from . import data as data
    from . import fft as fft
    from . import nn as nn
    from . import optim as optim
else:

    def __getattr__(name: str) -> object:
        # These load on first use, so that `import ndloom` stays quick.
        if name in ("data", "fft", "nn", "optim"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise _near_misses.missing_name(__name__, name, globals())

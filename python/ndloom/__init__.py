"""Tensors that are written like eager code and run like compiled code."""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import linalg as linalg
from . import random as random
from ._autograd import enable_grad as enable_grad
from ._autograd import gradients as gradients
from ._autograd import no_grad as no_grad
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
from ._creation import arange as arange
from ._creation import asarray as asarray
from ._creation import empty as empty
from ._creation import empty_like as empty_like
from ._creation import eye as eye
from ._creation import from_dlpack as from_dlpack
from ._creation import from_numpy as from_numpy
from ._creation import full as full
from ._creation import full_like as full_like
from ._creation import linspace as linspace
from ._creation import ones as ones
from ._creation import ones_like as ones_like
from ._creation import tensor as tensor
from ._creation import zeros as zeros
from ._creation import zeros_like as zeros_like
from ._crossing import to_dialect as to_dialect
from ._device import Device as Device
from ._device import cpu as cpu
from ._device import gpu as gpu
from ._dtypes import DType as DType
from ._dtypes import bfloat16 as bfloat16
from ._dtypes import bool as bool
from ._dtypes import complex64 as complex64
from ._dtypes import complex128 as complex128
from ._dtypes import float16 as float16
from ._dtypes import float32 as float32
from ._dtypes import float64 as float64
from ._dtypes import int8 as int8
from ._dtypes import int16 as int16
from ._dtypes import int32 as int32
from ._dtypes import int64 as int64
from ._dtypes import uint8 as uint8
from ._dtypes import uint16 as uint16
from ._dtypes import uint32 as uint32
from ._dtypes import uint64 as uint64
from ._errors import AutogradError as AutogradError
from ._errors import AxisError as AxisError
from ._errors import DeviceError as DeviceError
from ._functions import *  # noqa: F403
from ._importer import install as install
from ._profile import profile as profile
from ._runtime import synchronize as synchronize
from ._tensor import Tensor as Tensor
from ._transforms import Function as Function
from ._transforms import grad as grad
from ._transforms import value_and_grad as value_and_grad
from ._type_info import __array_namespace_info__ as __array_namespace_info__
from ._type_info import broadcast_shapes as broadcast_shapes
from ._type_info import can_cast as can_cast
from ._type_info import finfo as finfo
from ._type_info import iinfo as iinfo
from ._type_info import isdtype as isdtype
from ._type_info import result_type as result_type
from ._wrapped import broadcast_arrays as broadcast_arrays
from ._wrapped import cumulative_max_with_indices as cumulative_max_with_indices
from ._wrapped import cumulative_min_with_indices as cumulative_min_with_indices
from ._wrapped import einsum as einsum
from ._wrapped import histogram as histogram
from ._wrapped import max_with_indices as max_with_indices
from ._wrapped import median_with_indices as median_with_indices
from ._wrapped import meshgrid as meshgrid
from ._wrapped import min_with_indices as min_with_indices
from ._wrapped import mode as mode
from ._wrapped import tensordot as tensordot
from ._wrapped import topk as topk
from ._wrapped import unique_all as unique_all
from ._wrapped import unique_counts as unique_counts
from ._wrapped import unique_inverse as unique_inverse

newaxis = None

__array_api_version__ = "2025.12"
__version__ = "0.1.0"

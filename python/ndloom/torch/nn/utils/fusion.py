"""Folding a batch norm into the convolution before it."""

from __future__ import annotations

import copy
from typing import Any

from .... import _functions as fn
from ...autograd.grad_mode import no_grad
from ..parameter import Parameter

__all__ = ["fuse_conv_bn_eval", "fuse_conv_bn_weights"]


def fuse_conv_bn_weights(
    conv_w: Any,
    conv_b: Any,
    bn_rm: Any,
    bn_rv: Any,
    bn_eps: float,
    bn_w: Any,
    bn_b: Any,
    transpose: bool = False,
) -> tuple[Parameter, Parameter]:
    """The weight and bias of one convolution that does the work of both."""
    zeros = bn_rm.new_zeros(len(bn_rm))
    with no_grad():
        weight = fn.batch_norm(conv_w, zeros, bn_rv, bn_w, eps=bn_eps, axis=int(transpose))
        bias = fn.batch_norm(
            zeros if conv_b is None else conv_b, bn_rm, bn_rv, bn_w, bn_b, eps=bn_eps, axis=0
        )
    is_trained = conv_b is not None and conv_b.requires_grad
    return Parameter(weight, conv_w.requires_grad), Parameter(bias, is_trained)


def fuse_conv_bn_eval(conv: Any, bn: Any, transpose: bool = False) -> Any:
    """A copy of `conv` that also does the work of `bn`. Both must be in evaluation mode."""
    if conv.training or bn.training:
        raise AssertionError("fuse_conv_bn_eval: both modules must be in evaluation mode")
    fused = copy.deepcopy(conv)
    norm = (bn.running_mean, bn.running_var, bn.eps, bn.weight, bn.bias)
    fused.weight, fused.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *norm, transpose)
    return fused

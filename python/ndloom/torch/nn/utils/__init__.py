"""Tools that work on modules and their parameters."""

# ruff: noqa: F401
from . import clip_grad, fusion, parametrizations, parametrize, rnn, stateless
from ._hooked_norms import remove_spectral_norm, remove_weight_norm, spectral_norm, weight_norm
from ._parameters import parameters_to_vector, skip_init, vector_to_parameters
from .clip_grad import clip_grad_norm_, clip_grad_value_, get_total_norm
from .fusion import fuse_conv_bn_eval, fuse_conv_bn_weights

clip_grad_norm = clip_grad_norm_

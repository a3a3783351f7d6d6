"""Activations, losses and the functions behind layers."""

# ruff: noqa: F401
from .._ops._forms import FUNCTIONS
from .._ops.neural import (
    bilinear,
    cosine_similarity,
    group_norm,
    hardshrink,
    layer_norm,
    pairwise_distance,
    pdist,
    prelu,
    rms_norm,
)
from .._ops.rearranging import channel_shuffle, pixel_shuffle, pixel_unshuffle
from . import _pooling
from ._activations import (
    alpha_dropout,
    celu,
    dropout,
    dropout1d,
    dropout2d,
    dropout3d,
    elu,
    elu_,
    feature_alpha_dropout,
    gelu,
    glu,
    gumbel_softmax,
    hardsigmoid,
    hardswish,
    hardtanh,
    hardtanh_,
    leaky_relu,
    leaky_relu_,
    log_softmax,
    logsigmoid,
    mish,
    relu,
    relu6,
    rrelu,
    selu,
    silu,
    softmax,
    softmin,
    softplus,
    softshrink,
    softsign,
    tanhshrink,
    threshold,
)
from ._images import (
    affine_grid,
    conv1d,
    conv2d,
    conv3d,
    conv_tbc,
    conv_transpose1d,
    conv_transpose2d,
    conv_transpose3d,
    fold,
    grid_sample,
    interpolate,
    local_response_norm,
    unfold,
    upsample,
    upsample_bilinear,
    upsample_nearest,
)
from ._layers import (
    batch_norm,
    embedding,
    instance_norm,
    linear,
    normalize,
    one_hot,
    pad,
    scaled_dot_product_attention,
)
from ._losses import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cross_entropy,
    gaussian_nll_loss,
    huber_loss,
    kl_div,
    l1_loss,
    mse_loss,
    nll_loss,
    poisson_nll_loss,
    smooth_l1_loss,
)
from ._margins import (
    cosine_embedding_loss,
    hinge_embedding_loss,
    margin_ranking_loss,
    multi_margin_loss,
    multilabel_margin_loss,
    multilabel_soft_margin_loss,
    soft_margin_loss,
    triplet_margin_loss,
    triplet_margin_with_distance_loss,
)
from ._sequences import ctc_loss, embedding_bag, multi_head_attention_forward

celu_ = FUNCTIONS["celu_"]
relu_ = FUNCTIONS["relu_"]
rrelu_ = FUNCTIONS["rrelu_"]
selu_ = FUNCTIONS["selu_"]
sigmoid = FUNCTIONS["sigmoid"]
tanh = FUNCTIONS["tanh"]
threshold_ = FUNCTIONS["threshold_"]
native_channel_shuffle = channel_shuffle
globals().update(_pooling.FUNCTIONS)

__all__ = [name for name in dir() if name[0].islower()]

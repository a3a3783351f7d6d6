"""What `grad_fn` calls the results of functions that the core records under other names."""

_OWN_NAMES = """
addbmm addcdiv addcmul addmm addmv addr baddbmm bmm cdist clamp_max clamp_min embedding flip
hardshrink hardsigmoid hardswish hardtanh huber_loss index_add index_select kthvalue logcumsumexp
masked_fill masked_select mse_loss smooth_l1_loss soft_margin_loss softshrink sort t
threshold unfold
""".split()  # noqa: SIM905

LABELS = {name: name for name in _OWN_NAMES} | {
    "batch_norm": "native_batch_norm",
    "cross_entropy": "nll_loss",
    "dropout": "mul",
    "einsum": "view",
    "gelu": "gelu",
    "group_norm": "native_group_norm",
    "layer_norm": "native_layer_norm",
    "movedim": "permute",
    "outer": "mul",
    "prelu": "prelu_kernel",
    "relu6": "hardtanh",
    "selu": "elu",
    "softsign": "div",
}

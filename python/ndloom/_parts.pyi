# Written by scripts/write_stubs.py.
from collections.abc import Sequence
from typing import TypeVar

from ._core import Stream, TensorBase
from ._foundation.device import DeviceLike
from ._foundation.dtypes import DTypeLike

T = TypeVar("T", bound=TensorBase)

def adadelta(
    parameter: T,
    gradient: T,
    mean_square: T,
    mean_square_direction: T,
    lr: T | complex,
    decay: float = 0.9,
    epsilon: float = 1e-06,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def adagrad(
    parameter: T,
    gradient: T,
    squares: T,
    lr: T | complex,
    epsilon: float = 1e-10,
    epsilon_in_root: bool = False,
    l1: float = 0.0,
    l2: float = 0.0,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def adam(
    parameter: T,
    gradient: T,
    mean: T,
    mean_square: T,
    max_mean_square: T | None,
    lr: T | complex,
    step: float | None,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-08,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def adamax(
    parameter: T,
    gradient: T,
    mean: T,
    peak: T,
    lr: T | complex,
    step: float | None,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-08,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def adaptive_max_pool_with_indices(x: T, size: int | Sequence[int]) -> tuple[T, ...]: ...
def add_at(x: T, key: object, values: T | complex) -> T: ...
def alpha_dropout(x: T, p: float, shared_axes: int | Sequence[int], generator: Stream) -> T: ...
def arange(
    cls: type[T],
    start: complex | None,
    stop: complex | None,
    step: complex | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> T: ...
def argwhere(x: T) -> T: ...
def as_strided(
    x: T, shape: int | Sequence[int], strides: int | Sequence[int], offset: int
) -> T: ...
def attention(
    query: T,
    key: T,
    value: T,
    mask: T | None,
    causal: bool,
    causal_offset: int,
    scale: float | None,
    dropout: float,
    generator: Stream,
) -> T: ...
def attention_weights(
    query: T,
    key: T,
    mask: T | None,
    causal: bool,
    causal_offset: int,
    scale: float | None,
    dropout: float,
    generator: Stream,
) -> T: ...
def averaged_sgd(
    parameter: T,
    gradient: T,
    average: T,
    lr: T | complex,
    share: float,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def axpby(alpha: T | complex, x: T, beta: T | complex, y: T) -> T: ...
def bartlett_window(
    cls: type[T], length: int, periodic: bool, dtype: DTypeLike, device: DeviceLike | None
) -> T: ...
def bernoulli(cls: type[T], probabilities: T | None, generator: Stream | None) -> T: ...
def beta(
    cls: type[T],
    shape: int | Sequence[int],
    a: T | complex,
    b: T | complex,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def blackman_window(
    cls: type[T], length: int, periodic: bool, dtype: DTypeLike, device: DeviceLike | None
) -> T: ...
def broadcast_arrays(arg: Sequence[T], /) -> tuple[T, ...]: ...
def cauchy(
    cls: type[T],
    shape: int | Sequence[int],
    median: float,
    scale: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def cholesky(arg0: T, arg1: bool, /) -> T: ...
def cholesky_inverse(factor: T, upper: bool) -> T: ...
def cholesky_solve(factor: T, b: T, upper: bool) -> T: ...
def cholesky_with_info(x: T) -> tuple[T, ...]: ...
def clip_by_global_norm(
    tensors: Sequence[T], max_norm: float, ord: float = 2.0, epsilon: float = 0.0
) -> tuple[T, ...]: ...
def clip_by_norm(
    x: T, max_norm: float, axis: int | Sequence[int] | None = None, ord: float = 2.0
) -> T: ...
def clip_gradient_norm(
    gradients: Sequence[T], max_norm: float, ord: float = 2.0, epsilon: float = 0.0
) -> T: ...
def clip_gradient_values(gradients: Sequence[T], limit: float) -> tuple[T, ...]: ...
def complex_normal(
    cls: type[T],
    shape: int | Sequence[int],
    mean: float,
    std: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def complex_uniform(
    cls: type[T],
    shape: int | Sequence[int],
    low: float,
    high: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def cond(x: T, ord: float | str) -> T: ...
def cross(arg0: T, arg1: T, arg2: int, /) -> T: ...
def cumulative_max_with_indices(x: T, axis: int | None = None) -> tuple[T, ...]: ...
def cumulative_min_with_indices(x: T, axis: int | None = None) -> tuple[T, ...]: ...
def det(arg: T, /) -> T: ...
def dirac(
    cls: type[T],
    shape: int | Sequence[int],
    groups: int,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> T: ...
def dirichlet_density(x: T, concentrations: T, log: bool = False, bounded: bool = True) -> T: ...
def dropout(
    cls: type[T], x: T, p: float, shared_axes: int | Sequence[int], generator: Stream
) -> T: ...
def eig(arg: T, /) -> tuple[T, ...]: ...
def eigh(arg: T, /) -> tuple[T, ...]: ...
def eigvals(arg: T, /) -> T: ...
def eigvalsh(arg: T, /) -> T: ...
def einsum(arg0: str, arg1: Sequence[T], /) -> T: ...
def empty(
    cls: type[T],
    shape: int | Sequence[int] | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> T: ...
def exponential(cls: type[T], rates: T, generator: Stream) -> T: ...
def exponential_density(x: T, rate: T | complex, log: bool = False, bounded: bool = True) -> T: ...
def eye(
    cls: type[T],
    rows: int | None,
    columns: int | None,
    k: int | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> T: ...
def family_cdf(parameters: Sequence[T], family: str, x: T) -> T: ...
def family_divergence(parameters: Sequence[T], family: str, others: Sequence[T]) -> T: ...
def family_entropy(parameters: Sequence[T], family: str) -> T: ...
def family_log_probability(parameters: Sequence[T], family: str, x: T) -> T: ...
def family_mean(parameters: Sequence[T], family: str) -> T: ...
def family_mode(parameters: Sequence[T], family: str) -> T: ...
def family_quantile(parameters: Sequence[T], family: str, share: T) -> T: ...
def family_sample(
    parameters: Sequence[T], family: str, shape: int | Sequence[int], generator: Stream
) -> T: ...
def family_variance(parameters: Sequence[T], family: str) -> T: ...
def fans(shape: int | Sequence[int]) -> tuple[int, int]: ...
def fft(x: T, n: int | None, axis: int, norm: str) -> T: ...
def fftfreq(cls: type[T], n: int, d: float, dtype: DTypeLike, device: DeviceLike | None) -> T: ...
def fftn(x: T, s: Sequence[int] | None, axes: int | Sequence[int] | None, norm: str) -> T: ...
def fftshift(x: T, axes: int | Sequence[int] | None) -> T: ...
def fractional_max_pool(
    x: T, kernel_size: int | Sequence[int], size: int | Sequence[int], phases: T
) -> tuple[T, ...]: ...
def ftml(
    parameter: T,
    gradient: T,
    divisor: T,
    mean_square: T,
    linear: T,
    lr: T | complex,
    step: float | None,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-08,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def ftrl(
    parameter: T,
    gradient: T,
    linear: T,
    squares: T,
    lr: T | complex,
    l1: float = 0.0,
    l2: float = 0.0,
    beta: float = 1.0,
    power: float = 0.5,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def full(
    cls: type[T],
    shape: int | Sequence[int] | None,
    value: complex | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> T: ...
def gain(nonlinearity: str, slope: float = 0.01) -> float: ...
def gamma(
    cls: type[T],
    shape: int | Sequence[int],
    concentration: T | complex,
    scale: T | complex,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def gamma_density(
    x: T, concentration: T | complex, rate: T | complex, log: bool = False, bounded: bool = True
) -> T: ...
def gamma_poisson(
    cls: type[T],
    shape: int | Sequence[int],
    mean: T | complex,
    dispersion: T | complex,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def gamma_poisson_density(
    x: T, mean: T | complex, dispersion: T | complex, log: bool = False, bounded: bool = True
) -> T: ...
def geometric(
    cls: type[T],
    shape: int | Sequence[int],
    p: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def global_norm(tensors: Sequence[T], ord: float = 2.0) -> T: ...
def gumbel_softmax(
    logits: T, temperature: T | complex, hard: bool, axis: int, generator: Stream
) -> T: ...
def hamming_window(
    cls: type[T],
    length: int,
    periodic: bool,
    dtype: DTypeLike,
    device: DeviceLike | None,
    alpha: float,
    beta: float,
) -> T: ...
def hann_window(
    cls: type[T], length: int, periodic: bool, dtype: DTypeLike, device: DeviceLike | None
) -> T: ...
def hfft(x: T, n: int | None, axis: int, norm: str) -> T: ...
def hfftn(x: T, s: Sequence[int] | None, axes: int | Sequence[int] | None, norm: str) -> T: ...
def histogram(
    x: T, bins: int, low: float | None, high: float | None, weights: T | None, density: bool
) -> tuple[T, ...]: ...
def histogram_with_edges(x: T, edges: T, weights: T | None, density: bool) -> T: ...
def ifft(x: T, n: int | None, axis: int, norm: str) -> T: ...
def ifftn(x: T, s: Sequence[int] | None, axes: int | Sequence[int] | None, norm: str) -> T: ...
def ifftshift(x: T, axes: int | Sequence[int] | None) -> T: ...
def ihfft(x: T, n: int | None, axis: int, norm: str) -> T: ...
def ihfftn(x: T, s: Sequence[int] | None, axes: int | Sequence[int] | None, norm: str) -> T: ...
def in_top_k(scores: T, targets: T, k: int) -> T: ...
def index_outside(indices: T, length: int) -> object: ...
def integers(
    cls: type[T],
    shape: int | Sequence[int] | None,
    low: complex | None,
    high: complex | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream | None,
) -> T: ...
def inv(arg: T, /) -> T: ...
def irfft(x: T, n: int | None, axis: int, norm: str) -> T: ...
def irfftn(x: T, s: Sequence[int] | None, axes: int | Sequence[int] | None, norm: str) -> T: ...
def is_plain_write(
    x: T, axis: object | None, indices: T, values: object | None, by_slices: bool
) -> object: ...
def istft(
    x: T,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: T | None,
    center: bool,
    normalized: bool,
    onesided: bool | None,
    length: int | None,
    return_complex: bool,
) -> T: ...
def kaiming(
    cls: type[T],
    shape: int | Sequence[int],
    gain: float,
    mode: str,
    distribution: str,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def kaiser_window(
    cls: type[T],
    length: int,
    periodic: bool,
    dtype: DTypeLike,
    device: DeviceLike | None,
    beta: float,
) -> T: ...
def kthvalue(
    x: T, k: int, axis: int | Sequence[int] | None = None, *, keepdims: bool = False
) -> tuple[T, ...]: ...
def lamb_descend(
    parameter: T,
    direction: T,
    lr: T | complex,
    min_norm: float | None = None,
    max_norm: float | None = None,
    parameter_norm: T | None = None,
    direction_norm: T | None = None,
) -> T: ...
def lamb_direction(
    parameter: T,
    gradient: T,
    mean: T,
    mean_square: T,
    step: float | None,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-08,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def laplace(
    cls: type[T],
    shape: int | Sequence[int],
    mean: T | complex,
    scale: T | complex,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def lars_rates(
    rates: T,
    parameter_squares: T,
    gradient_squares: T,
    decays: T,
    trust: float,
    epsilon: float,
    gradient_scale: float = 1.0,
) -> T: ...
def linspace(
    cls: type[T],
    start: complex | None,
    stop: complex | None,
    count: int | None,
    endpoint: bool | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> T: ...
def log_normal(
    cls: type[T],
    shape: int | Sequence[int],
    mean: float,
    std: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def logdet(x: T) -> T: ...
def logspace(
    cls: type[T],
    start: complex,
    stop: complex,
    count: int,
    base: complex,
    endpoint: bool,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> T: ...
def lstsq(a: T, b: T, rtol: T | complex | None) -> tuple[T, ...]: ...
def lu(x: T) -> tuple[T, ...]: ...
def lu_factor(x: T) -> tuple[T, ...]: ...
def lu_solve(packed: T, pivots: T, b: T, adjoint: bool) -> T: ...
def lu_unpack(packed: T, pivots: T) -> tuple[T, ...]: ...
def masked_mean(
    x: T, mask: T, axis: int | Sequence[int] | None = None, *, keepdims: bool = False
) -> T: ...
def masked_std(
    x: T,
    mask: T,
    axis: int | Sequence[int] | None = None,
    *,
    keepdims: bool = False,
    correction: float = 0.0,
    centre: T | None = None,
) -> T: ...
def masked_var(
    x: T,
    mask: T,
    axis: int | Sequence[int] | None = None,
    *,
    keepdims: bool = False,
    correction: float = 0.0,
    centre: T | None = None,
) -> T: ...
def matrix_exp(x: T) -> T: ...
def matrix_norm(arg0: T, arg1: bool, arg2: float | str, /) -> T: ...
def matrix_power(arg0: T, arg1: int, /) -> T: ...
def matrix_rank(x: T, rtol: T | complex | None, atol: T | complex | None = None) -> T: ...
def max_pool_with_indices(
    x: T,
    kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0,
    *,
    padding_after: int | Sequence[int] | None = None,
    ceil_mode: bool = False,
    keep_empty: bool = False,
    dilation: int | Sequence[int] = 1,
) -> tuple[T, ...]: ...
def max_with_indices(
    x: T, axis: int | Sequence[int] | None = None, *, keepdims: bool = False
) -> tuple[T, ...]: ...
def median_with_indices(
    x: T, axis: int | Sequence[int] | None = None, *, keepdims: bool = False
) -> tuple[T, ...]: ...
def meshgrid(arg0: Sequence[T], arg1: str, /) -> tuple[T, ...]: ...
def min_with_indices(
    x: T, axis: int | Sequence[int] | None = None, *, keepdims: bool = False
) -> tuple[T, ...]: ...
def mirror_lower(x: T) -> T: ...
def mode(
    x: T, axis: int | Sequence[int] | None = None, *, keepdims: bool = False
) -> tuple[T, ...]: ...
def moments(x: T, axis: int | Sequence[int] | None, eps: float) -> tuple[T, ...]: ...
def multi_dot(factors: Sequence[T]) -> T: ...
def multi_head_attention(
    query: T,
    key: T,
    value: T,
    heads: int,
    input_weights: Sequence[T],
    output_weight: T,
    input_bias: T | None,
    output_bias: T | None,
    extra_key: T | None,
    extra_value: T | None,
    mask: T | None,
    key_padding_mask: T | None,
    causal: bool,
    causal_offset: int,
    scale: float | None,
    dropout: float,
    batch_first: bool,
    add_zero_key: bool,
    return_weights: bool,
    generator: Stream,
) -> tuple[T, ...]: ...
def multinomial(
    cls: type[T],
    weights: T | None,
    count: int | None,
    replacement: bool | None,
    generator: Stream | None,
) -> T: ...
def nadam(
    parameter: T,
    gradient: T,
    mean: T,
    mean_square: T,
    lr: T | complex,
    momentum: float,
    next_momentum: float,
    product: float,
    step: float | None,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-08,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def nanmedian_with_indices(
    x: T, axis: int | Sequence[int] | None = None, *, keepdims: bool = False
) -> tuple[T, ...]: ...
def negative_binomial(
    cls: type[T],
    shape: int | Sequence[int],
    successes: T | complex,
    p: T | complex,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def negative_binomial_density(
    x: T, successes: T | complex, p: T | complex, log: bool = False, bounded: bool = True
) -> T: ...
def new_state(parameter: T, value: float = 0.0) -> T: ...
def normal(
    cls: type[T],
    shape: int | Sequence[int] | None,
    mean: float | None,
    std: float | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream | None,
) -> T: ...
def normal_around(
    cls: type[T],
    shape: int | Sequence[int],
    mean: T | complex,
    std: T | complex,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def normal_density(
    x: T, mean: T | complex, std: T | complex, log: bool = False, bounded: bool = True
) -> T: ...
def normal_within(
    cls: type[T],
    shape: int | Sequence[int],
    low: float,
    high: float,
    mean: float,
    std: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def one_hot_mask(indices: T, classes: int) -> T: ...
def ones(
    cls: type[T],
    shape: int | Sequence[int] | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> T: ...
def orthogonal(
    cls: type[T],
    shape: int | Sequence[int],
    gain: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def outer(arg0: T, arg1: T, /) -> T: ...
def permutation(
    cls: type[T], count: int | None, device: DeviceLike | None, generator: Stream | None
) -> T: ...
def pinv(x: T, rtol: T | complex | None, atol: T | complex | None = None) -> T: ...
def poisson(cls: type[T], rates: T, generator: Stream) -> T: ...
def poisson_density(x: T, rate: T | complex, log: bool = False, bounded: bool = True) -> T: ...
def qr(arg0: T, arg1: str, /) -> tuple[T, ...]: ...
def radam(
    parameter: T,
    gradient: T,
    mean: T,
    mean_square: T,
    lr: T | complex,
    step: float | None,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-08,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def recurrence(
    x: T,
    kind: str,
    activation: str,
    weights: Sequence[T],
    counts: int | Sequence[int],
    hidden: T | None,
    cell: T | None,
    bidirectional: bool,
    batch_first: bool,
    dropout: float,
    lengths: T | None,
    generator: Stream,
) -> tuple[T, ...]: ...
def recurrent_cell(
    x: T, kind: str, activation: str, weights: Sequence[T], hidden: T | None, cell: T | None
) -> tuple[T, ...]: ...
def reinterpret(x: T, dtype: DTypeLike) -> T: ...
def rfft(x: T, n: int | None, axis: int, norm: str) -> T: ...
def rfftfreq(cls: type[T], n: int, d: float, dtype: DTypeLike, device: DeviceLike | None) -> T: ...
def rfftn(x: T, s: Sequence[int] | None, axes: int | Sequence[int] | None, norm: str) -> T: ...
def rmsprop(
    parameter: T,
    gradient: T,
    mean_square: T,
    mean: T | None,
    velocity: T | None,
    lr: T | complex,
    decay: float = 0.99,
    epsilon: float = 1e-08,
    epsilon_in_root: bool = False,
    momentum: float = 0.0,
    velocity_holds_steps: bool = False,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def rprop(
    parameter: T,
    gradient: T,
    previous: T,
    step_size: T,
    shrink: float,
    grow: float,
    min_size: float,
    max_size: float,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def rrelu(x: T, low: float, high: float, training: bool, generator: Stream) -> tuple[T, ...]: ...
def sgd(
    parameter: T,
    gradient: T,
    velocity: T | None,
    lr: T | complex,
    momentum: float = 0.0,
    dampening: float = 0.0,
    nesterov: bool = False,
    velocity_holds_steps: bool = False,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def shuffle(cls: type[T], x: T, generator: Stream) -> T: ...
def signum(
    parameter: T,
    gradient: T,
    velocity: T | None,
    lr: T | complex,
    momentum: float = 0.0,
    gradient_scale: float = 1.0,
    gradient_limit: float | None = None,
    weight_decay: float = 0.0,
    limit_after_decay: bool = False,
    decoupled_decay: float = 0.0,
) -> T: ...
def slogdet(arg: T, /) -> tuple[T, ...]: ...
def solve(arg0: T, arg1: T, /) -> T: ...
def solve_triangular(a: T, b: T, upper: bool, unit_diagonal: bool) -> T: ...
def sparse(
    cls: type[T],
    shape: int | Sequence[int],
    sparsity: float,
    std: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def standard_gamma(cls: type[T], concentrations: T, generator: Stream) -> T: ...
def stft(
    x: T,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: T | None,
    center: bool,
    normalized: bool,
    onesided: bool | None,
    pad_mode: str,
    align_to_window: bool,
) -> T: ...
def straight_through_one_hot(shares: T, axis: int) -> T: ...
def svd(arg0: T, arg1: bool, /) -> tuple[T, ...]: ...
def svdvals(arg: T, /) -> T: ...
def tensordot(arg0: T, arg1: T, arg2: int, /) -> T: ...
def tensordot_pairs(
    arg0: T, arg1: T, arg2: int | Sequence[int], arg3: int | Sequence[int], /
) -> T: ...
def tensorinv(x: T, count: int) -> T: ...
def tensorsolve(a: T, b: T, axes: int | Sequence[int]) -> T: ...
def topk(arg0: T, arg1: int, arg2: int, arg3: bool, /) -> tuple[T, ...]: ...
def tril_indices(cls: type[T], rows: int, columns: int, k: int, device: DeviceLike | None) -> T: ...
def triu_indices(cls: type[T], rows: int, columns: int, k: int, device: DeviceLike | None) -> T: ...
def truncated_mean(
    x: T, axis: int | Sequence[int] | None = None, *, keepdims: bool = False
) -> T: ...
def truncated_normal(
    cls: type[T],
    shape: int | Sequence[int],
    low: float,
    high: float,
    mean: float,
    std: float,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def uniform(
    cls: type[T],
    shape: int | Sequence[int] | None,
    low: float | None,
    high: float | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream | None,
) -> T: ...
def uniform_between(
    cls: type[T],
    shape: int | Sequence[int],
    low: T | complex,
    high: T | complex,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def uniform_density(
    x: T, low: T | complex, high: T | complex, log: bool = False, bounded: bool = True
) -> T: ...
def unique_all(arg: T, /) -> tuple[T, ...]: ...
def unique_consecutive(x: T, axis: int | None = None) -> tuple[T, ...]: ...
def unique_slices(x: T, axis: int) -> tuple[T, ...]: ...
def unique_unsorted(x: T) -> tuple[T, ...]: ...
def variance_scaling(
    cls: type[T],
    shape: int | Sequence[int],
    scale: float,
    mode: str,
    distribution: str,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def view(x: T, shape: int | Sequence[int]) -> T: ...
def xavier(
    cls: type[T],
    shape: int | Sequence[int],
    gain: float,
    distribution: str,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Stream,
) -> T: ...
def zeros(
    cls: type[T],
    shape: int | Sequence[int] | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> T: ...

"""Modules, layers and initializers. The functions behind them are in `ndloom` itself."""

from . import init as init
from .activations import ELU as ELU
from .activations import GELU as GELU
from .activations import GLU as GLU
from .activations import SELU as SELU
from .activations import Hardsigmoid as Hardsigmoid
from .activations import Hardswish as Hardswish
from .activations import LeakyReLU as LeakyReLU
from .activations import LogSoftmax as LogSoftmax
from .activations import Mish as Mish
from .activations import ReLU as ReLU
from .activations import ReLU6 as ReLU6
from .activations import Sigmoid as Sigmoid
from .activations import SiLU as SiLU
from .activations import Softmax as Softmax
from .activations import Softplus as Softplus
from .activations import Tanh as Tanh
from .clipping import clip_gradient_norm as clip_gradient_norm
from .clipping import clip_gradient_values as clip_gradient_values
from .containers import ModuleDict as ModuleDict
from .containers import ModuleList as ModuleList
from .containers import ParameterDict as ParameterDict
from .containers import ParameterList as ParameterList
from .containers import Sequential as Sequential
from .layers import GRU as GRU
from .layers import LSTM as LSTM
from .layers import RNN as RNN
from .layers import AdaptiveAvgPool1d as AdaptiveAvgPool1d
from .layers import AdaptiveAvgPool2d as AdaptiveAvgPool2d
from .layers import AdaptiveAvgPool3d as AdaptiveAvgPool3d
from .layers import AdaptiveMaxPool1d as AdaptiveMaxPool1d
from .layers import AdaptiveMaxPool2d as AdaptiveMaxPool2d
from .layers import AdaptiveMaxPool3d as AdaptiveMaxPool3d
from .layers import AvgPool1d as AvgPool1d
from .layers import AvgPool2d as AvgPool2d
from .layers import AvgPool3d as AvgPool3d
from .layers import BatchNorm1d as BatchNorm1d
from .layers import BatchNorm2d as BatchNorm2d
from .layers import BatchNorm3d as BatchNorm3d
from .layers import Conv1d as Conv1d
from .layers import Conv2d as Conv2d
from .layers import Conv3d as Conv3d
from .layers import ConvTranspose1d as ConvTranspose1d
from .layers import ConvTranspose2d as ConvTranspose2d
from .layers import ConvTranspose3d as ConvTranspose3d
from .layers import Dropout as Dropout
from .layers import Dropout1d as Dropout1d
from .layers import Dropout2d as Dropout2d
from .layers import Dropout3d as Dropout3d
from .layers import Embedding as Embedding
from .layers import GroupNorm as GroupNorm
from .layers import GRUCell as GRUCell
from .layers import InstanceNorm1d as InstanceNorm1d
from .layers import InstanceNorm2d as InstanceNorm2d
from .layers import InstanceNorm3d as InstanceNorm3d
from .layers import LayerNorm as LayerNorm
from .layers import Linear as Linear
from .layers import LSTMCell as LSTMCell
from .layers import MaxPool1d as MaxPool1d
from .layers import MaxPool2d as MaxPool2d
from .layers import MaxPool3d as MaxPool3d
from .layers import MultiheadAttention as MultiheadAttention
from .layers import PReLU as PReLU
from .layers import RMSNorm as RMSNorm
from .layers import RNNCell as RNNCell
from .layers import TransformerDecoder as TransformerDecoder
from .layers import TransformerDecoderLayer as TransformerDecoderLayer
from .layers import TransformerEncoder as TransformerEncoder
from .layers import TransformerEncoderLayer as TransformerEncoderLayer
from .module import Module as Module
from .reshaping import Flatten as Flatten
from .reshaping import Identity as Identity
from .reshaping import PixelShuffle as PixelShuffle
from .reshaping import Unflatten as Unflatten
from .reshaping import Upsample as Upsample
from .tensors import Buffer as Buffer
from .tensors import Parameter as Parameter

# Pickles name a class by its module, so that name must not follow the source about.
for _value in list(vars().values()):
    if isinstance(_value, type):
        _value.__doc__ = next(filter(None, (base.__doc__ for base in _value.__mro__)))
        _value.__module__ = __name__

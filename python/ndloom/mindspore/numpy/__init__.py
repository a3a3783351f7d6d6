"""NumPy's commonest functions, on tensors. Integers default to int32 and floats to float32."""

from math import inf as inf
from math import nan as nan
from math import pi as pi

from ..common.dtype import bool_ as bool_
from ..common.dtype import float16 as float16
from ..common.dtype import float32 as float32
from ..common.dtype import float64 as float64
from ..common.dtype import int8 as int8
from ..common.dtype import int16 as int16
from ..common.dtype import int32 as int32
from ..common.dtype import int64 as int64
from ..common.dtype import uint8 as uint8
from ..common.dtype import uint16 as uint16
from ..common.dtype import uint32 as uint32
from ..common.dtype import uint64 as uint64
from .array_creations import *  # noqa: F403
from .array_ops import *  # noqa: F403
from .math_ops import *  # noqa: F403

int_ = int32
uint = uint32
float_ = float32
PINF = inf
NINF = -inf

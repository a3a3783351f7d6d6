"""Names for annotations."""

from typing import TypeAlias

from ._device import device
from ._dtypes import dtype
from ._size import Size

Number: TypeAlias = int | float | bool
Device: TypeAlias = device | str | int | None
_device: TypeAlias = device
_dtype: TypeAlias = dtype
_size: TypeAlias = Size | list[int] | tuple[int, ...]

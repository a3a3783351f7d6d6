"""The operators as functions."""

from .array_func import *  # noqa: F403
from .clip_func import *  # noqa: F403
from .create_func import *  # noqa: F403
from .grad_func import *  # noqa: F403
from .image_func import *  # noqa: F403
from .index_func import *  # noqa: F403
from .linalg_func import *  # noqa: F403
from .loss_func import *  # noqa: F403
from .math_func import *  # noqa: F403
from .nn_func import *  # noqa: F403
from .order_func import *  # noqa: F403
from .parameter_func import *  # noqa: F403
from .random_func import *  # noqa: F403
from .reduce_func import *  # noqa: F403
from .spectral_func import *  # noqa: F403
from .vmap_func import *  # noqa: F403

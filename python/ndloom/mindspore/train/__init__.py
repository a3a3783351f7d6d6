"""Training loops, their metrics and callbacks, and checkpoints."""

from ..nn import metrics as metrics
from ..nn.metrics import *  # noqa: F403
from .callback import *  # noqa: F403
from .model import Model as Model
from .serialization import *  # noqa: F403

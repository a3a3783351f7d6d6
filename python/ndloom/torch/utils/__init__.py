"""Data, checkpointing, and ways to exchange tensors with other libraries."""

from ..._dialect.importer import import_on_first_use
from . import _pytree as _pytree
from . import checkpoint as checkpoint
from . import dlpack as dlpack
from . import hooks as hooks

import_on_first_use(__name__, "data", "model_zoo")

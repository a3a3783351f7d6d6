"""Ways to exchange tensors with other libraries."""

from . import dlpack as dlpack

import ndloom.mxnet as mx
import pytest
from ndloom.mxnet import nd


def test_empty_lists_of_axes_are_refused():
    with pytest.raises(mx.MXNetError, match="broadcast_like: lhs_axes"):
        nd.broadcast_like(nd.ones((1, 2)), nd.ones((3, 2)), lhs_axes=(), rhs_axes=())

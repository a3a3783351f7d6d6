"""A layer that interleaves groups of channels."""

from ._bases import REQUIRED, Applying

__all__ = ["ChannelShuffle"]


class ChannelShuffle(Applying, function="channel_shuffle", shown="groups", groups=REQUIRED): ...

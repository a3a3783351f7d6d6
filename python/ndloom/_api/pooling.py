"""Pooling functions with several results."""

__all__: list[str] = []

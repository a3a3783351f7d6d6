"""Attention and recurrence with several results."""

__all__: list[str] = []

"""Kullback and Leibler's divergence."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ... import _parts
from ._combined import Independent
from .distribution import Native
from .utils import _sum_rightmost

Rule = Callable[[Any, Any], Any]

_rules: dict[tuple[type, type], Rule] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[Rule], Rule]:
    """A decorator for the divergence between two classes, and between their subclasses."""

    def register(rule: Rule) -> Rule:
        _rules[type_p, type_q] = rule
        return rule

    return register


def kl_divergence(p: Any, q: Any) -> Any:
    """From `p` to `q`: for two of one family, or by a rule that `register_kl` was given."""
    pairs = ((first, second) for first in type(p).__mro__ for second in type(q).__mro__)
    rule = next((_rules[pair] for pair in pairs if pair in _rules), None)
    if rule is None or (result := rule(p, q)) is NotImplemented:
        raise NotImplementedError(
            f"kl_divergence: none is known from {type(p).__name__} to {type(q).__name__}"
        )
    return result


@register_kl(Native, Native)
def _within_family(p: Native, q: Native) -> Any:
    if (p._family, p.event_shape) != (q._family, q.event_shape):
        return NotImplemented
    return p._ask(_parts.family_divergence, q._values())


@register_kl(Independent, Independent)
def _of_independents(p: Independent, q: Independent) -> Any:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        return NotImplemented
    return _sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)

"""Numbers for tokens."""

from collections import Counter
from collections.abc import Sequence
from typing import Any


class Vocabulary:
    """The unknown token, the reserved ones, and then the others, from the most frequent."""

    def __init__(
        self,
        counter: Counter[Any] | None = None,
        most_freq_count: int | None = None,
        min_freq: int = 1,
        unknown_token: Any = "<unk>",
        reserved_tokens: Sequence[Any] | None = None,
    ) -> None:
        self.unknown_token, self.reserved_tokens = unknown_token, reserved_tokens
        special = [unknown_token, *(reserved_tokens or ())]
        if len(set(special)) < len(special) or min_freq < 1:
            raise AssertionError(f"the tokens {special} must differ, and min_freq be positive")
        ranked = sorted((-n, token) for token, n in (counter or {}).items() if n >= min_freq)
        frequent = [token for _, token in ranked if token not in special]
        self._set_tokens(special + frequent[:most_freq_count])

    def _set_tokens(self, tokens: list[Any]) -> None:
        self.idx_to_token, self.token_to_idx = tokens, {token: i for i, token in enumerate(tokens)}

    def __len__(self) -> int:
        return len(self.idx_to_token)

    def to_indices(self, tokens: Any) -> Any:
        """Of a token or a list of them; zero for an unknown one."""
        return (
            list(map(self.to_indices, tokens))
            if isinstance(tokens, list)
            else self.token_to_idx.get(tokens, 0)
        )

    def to_tokens(self, indices: Any) -> Any:
        if isinstance(indices, list):
            return list(map(self.to_tokens, indices))
        if not 0 <= indices < len(self):
            raise ValueError(f"the index {indices} is not among {len(self)} tokens")
        return self.idx_to_token[indices]

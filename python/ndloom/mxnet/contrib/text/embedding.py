"""Vectors for tokens, from text files."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ... import ndarray as nd
from ..._registry import Registry
from ...base import data_dir
from .vocab import Vocabulary


class _TokenEmbedding(Vocabulary):
    idx_to_vec: nd.NDArray

    @property
    def vec_len(self) -> int:
        return self.idx_to_vec.shape[1]

    def _adopt(self, vocabulary: Vocabulary, sources: Sequence["_TokenEmbedding"]) -> None:
        self.idx_to_vec = nd.concat(
            *(x.get_vecs_by_tokens(vocabulary.idx_to_token) for x in sources)
        )
        self.unknown_token, self.reserved_tokens = (
            vocabulary.unknown_token,
            vocabulary.reserved_tokens,
        )
        self._set_tokens(list(vocabulary.idx_to_token))

    def get_vecs_by_tokens(self, tokens: Any, lower_case_backup: bool = False) -> nd.NDArray:
        """The vector of a token, or a row for each of a list."""
        if not isinstance(tokens, list):
            return self.get_vecs_by_tokens([tokens], lower_case_backup)[0]
        known = [
            x.lower() if lower_case_backup and x not in self.token_to_idx else x for x in tokens
        ]
        return nd.take(self.idx_to_vec, nd.array(self.to_indices(known), dtype="int64"))

    def update_token_vectors(self, tokens: Any, new_vectors: nd.NDArray) -> None:
        listed = tokens if isinstance(tokens, list) else [tokens]
        if unknown := [token for token in listed if token not in self.token_to_idx]:
            raise ValueError(f"the token {unknown[0]!r} has no vector of its own")
        self.idx_to_vec[self.to_indices(listed)] = new_vectors.reshape(len(listed), self.vec_len)


class CustomEmbedding(_TokenEmbedding):
    """Each line of the file is a token and its numbers.

    With a `vocabulary`, only its tokens stay.
    """

    def __init__(
        self,
        pretrained_file_path: Any,
        elem_delim: str = " ",
        encoding: str = "utf-8-sig",
        init_unknown_vec: Callable[..., nd.NDArray] = nd.zeros,
        vocabulary: Vocabulary | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        path, vectors = Path(pretrained_file_path).expanduser(), dict[str, list[float]]()
        with path.open(encoding=encoding) as lines:
            for number, line in enumerate(lines, 1):
                token, *numbers = line.rstrip().split(elem_delim)
                if token in vectors:
                    warnings.warn(f"{path}: line {number} repeats {token!r}", stacklevel=2)
                elif len(numbers) > 1:  # Fewer make a header, or a blank line.
                    if len(numbers) != len(next(iter(vectors.values()), numbers)):
                        raise ValueError(f"{path}: line {number} has another length than the first")
                    vectors[token] = list(map(float, numbers))
        if not vectors:
            raise ValueError(f"{path} holds no vectors")
        blank = init_unknown_vec(shape=len(next(iter(vectors.values())))).asnumpy().tolist()
        self._set_tokens(list(dict.fromkeys([*self.idx_to_token, *vectors])))
        self.idx_to_vec = nd.array([vectors.get(token, blank) for token in self.idx_to_token])
        if vocabulary is not None:
            self._adopt(vocabulary, [self])


class _Published(CustomEmbedding):
    _usual_file: str

    def __init__(
        self, pretrained_file_name: str | None = None, embedding_root: Any = None, **kwargs: Any
    ) -> None:
        folder = Path(embedding_root or Path(data_dir(), "embeddings"), type(self).__name__.lower())
        super().__init__(folder / (pretrained_file_name or self._usual_file), **kwargs)


class GloVe(_Published):
    """A file in the folder `glove` of `embedding_root`. Nothing is downloaded."""

    _usual_file = "glove.840B.300d.txt"


class FastText(_Published):
    """A file in the folder `fasttext` of `embedding_root`. Nothing is downloaded."""

    _usual_file = "wiki.simple.vec"


class CompositeEmbedding(_TokenEmbedding):
    """For each token of a vocabulary, the vectors of several embeddings side by side."""

    def __init__(self, vocabulary: Vocabulary, token_embeddings: Any) -> None:
        self._adopt(
            vocabulary,
            token_embeddings if isinstance(token_embeddings, list) else [token_embeddings],
        )


_registry = Registry(_TokenEmbedding, glove=GloVe, fasttext=FastText)
create, register = _registry.create, _registry.register

"""Word clusters, from an encoder's embeddings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_DIMENSIONS = 96


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9), np.float32)


def _principal(vectors: Vectors) -> Vectors:
    centred = vectors - vectors.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -_DIMENSIONS:]
    return _unit(centred @ axes)


def k_means(words: Sequence[str], vectors: Vectors, clusters: int) -> dict[str, str]:
    """By cosine. The words come commonest first, and the common ones weigh more."""
    weights = (1 / np.sqrt(np.arange(len(words)) + 300.0)).astype(np.float32)
    random = np.random.default_rng(0)
    centres = vectors[random.choice(len(words), clusters, replace=False, p=weights / weights.sum())]
    for _ in range(20):
        nearest = (vectors @ centres.T).argmax(1)
        sums = 1e-6 * centres
        np.add.at(sums, nearest, vectors * weights[:, None])
        centres = _unit(sums)
    return dict(zip(words, map(str, nearest), strict=True))


def embedding_vectors(encoder: str) -> tuple[list[str], Vectors]:
    """The input embeddings of the whole words in a WordPiece model's vocabulary."""
    import transformers

    vocabulary = transformers.AutoTokenizer.from_pretrained(encoder).get_vocab()
    table = transformers.AutoModel.from_pretrained(encoder).get_input_embeddings().weight
    words = [w for w in sorted(vocabulary, key=vocabulary.get) if w.isalpha() and w.isascii()]
    return words, _principal(_unit(table.detach().numpy()[[vocabulary[word] for word in words]]))

"""Word tables from the vectors of one of spaCy's models, which know words that the silver lacks."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch
from torch import nn

from dynfeat.recipes._silver import FORM, UPOS, entity_tag, sentences

_KINDS = ("PER", "ORG", "LOC", "O")
_MOST_NAMES, _MOST_WORDS, _TOPICS = 120_000, 100_000, 600


class Vectors:
    def __init__(self, model: str) -> None:
        import spacy

        vocab = spacy.load(model, enable=["ner"]).vocab
        self._all = vocab.vectors.data
        # The commonest words come first.
        rows = ((vocab.strings[key], row) for key, row in vocab.vectors.key2row.items())
        self._rows = {word: row for word, row in rows if word.isalpha()}

    def topics(self) -> Iterator[tuple[str, str]]:
        """Each word's cluster, by k-means."""
        torch.manual_seed(0)
        words = _distinct(self._rows)[:_MOST_WORDS]
        vectors = self._of(words)
        vectors = nn.functional.normalize(vectors - vectors.mean(0))
        common = vectors[: len(words) // 2]
        centres = common[torch.randperm(len(common))[:_TOPICS]]
        for _ in range(8):
            nearest = (common @ centres.T).argmax(1)
            sums = torch.zeros_like(centres).index_add_(0, nearest, common)
            centres = nn.functional.normalize(sums)
        return zip(words, map(str, (vectors @ centres.T).argmax(1).tolist()), strict=True)

    def kinds(self, silver: Iterable[Path]) -> Iterator[tuple[str, str]]:
        """What each word most likely names when it has a capital, how surely, and what else."""
        counts = _count_kinds(silver)
        seen = [word for word in counts if word in self._rows]
        shares = torch.tensor(
            [[counts[x][kind] / counts[x].total() for kind in _KINDS] for x in seen]
        )
        classifier = _fit(self._of(seen), shares)
        names = _distinct(x for x in self._rows if x[0].isupper() and len(x) > 1)[:_MOST_NAMES]
        chances, kinds = classifier(self._of(names)).softmax(1).topk(2)
        for name, (chance, _), (first, second) in zip(
            names, chances.tolist(), kinds.tolist(), strict=True
        ):
            doubt = "" if chance > 0.85 else f"{'/' if chance > 0.6 else '='}{_KINDS[second]}"
            yield name, _KINDS[first] + doubt

    def _of(self, words: Sequence[str]) -> torch.Tensor:
        vectors = torch.tensor(self._all[[self._rows[word] for word in words]])
        return nn.functional.normalize(vectors) * float(vectors.shape[1] ** 0.5)


def _distinct(words: Iterable[str]) -> list[str]:
    """Without regard to case."""
    firsts: dict[str, str] = {}
    for word in words:
        firsts.setdefault(word.lower(), word)
    return list(firsts.values())


def _count_kinds(silver: Iterable[Path]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for path in silver:
        for _, rows in sentences(path):
            for row in rows:
                if row[FORM][0].isupper() and (row is not rows[0] or row[UPOS] == "PROPN"):
                    counts[row[FORM]][entity_tag(row).rpartition("-")[2]] += 1
    return counts


def _fit(vectors: torch.Tensor, shares: torch.Tensor) -> nn.Module:
    """Small, and with much dropout, so that it is little surer of the words that it saw."""
    torch.manual_seed(0)
    classifier = nn.Sequential(
        nn.Dropout(0.2),
        nn.Linear(vectors.shape[1], 128),
        nn.ReLU(),
        nn.Dropout(0.4),
        nn.Linear(128, len(_KINDS)),
    )
    optimiser = torch.optim.AdamW(classifier.parameters(), 2e-3, weight_decay=0.1)
    for _ in range(6):
        for batch in torch.randperm(len(vectors)).chunk(-(-len(vectors) // 128)):
            optimiser.zero_grad()
            torch.autograd.backward(
                nn.functional.cross_entropy(classifier(vectors[batch]), shares[batch])
            )
            optimiser.step()
    return classifier.eval()

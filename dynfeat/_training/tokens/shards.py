"""Adds the tokeniser's extra examples to a dataset, as silver."""

from __future__ import annotations

import hashlib
import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dynfeat import _core
from dynfeat._training.dataset import ITEMS_A_SHARD, Dataset, Shard
from dynfeat._training.tokens import patterns
from dynfeat._training.tokens.evidence import Evidence
from dynfeat._training.tokens.lines import Lines
from dynfeat._training.tokens.marks import Mark, Marked, Token, Whole, encode
from dynfeat._training.tokens.noise import Gold, Noise, bare_apostrophes, clitics

_MOST_OF_A_KIND = 800
_MOST_WHOLE_WORDS = 30_000
# Where more of the rare words are cut between two letters, that is grammar and not mistyping.
_MISTYPED = 0.02
_BREAK = re.compile(r"\n\s*\n")
_CAREFUL = re.compile(r"(?=.*[.?!]\W?$)[^a-z].*?\w['\u2019]\w")
_MOST_PLACES = 150

# Tokens in a row, each with its words; none where they are unknown.
_Row = Sequence[tuple[str, Sequence[str]]]


def with_token_examples(
    dataset: Dataset, texts: Sequence[bytes], forms: Mapping[str, int], seed: int
) -> Dataset:
    """`texts` are a sample of the text in which `forms` were counted."""
    rng, gold = random.Random(seed), Gold(dataset.typed_sample)
    each = min(_MOST_OF_A_KIND, len(dataset.typed_sample) // 4)
    sample = dataset.typed_sample
    examples = [
        *Lines(gold, rng).examples(each),
        *patterns.quotations(sample, rng, each),
        *patterns.junctions(sample, rng, 6 * each),
        *patterns.hyphened_clitics(gold, rng, each),
    ]
    divided = list(patterns.infixed_clitics(gold, sample, rng, each // 2))
    rows: list[_Row] = []
    if texts:
        share = min(1, sum(map(len, texts)) / max(sum(len(x) * n for x, n in forms.items()), 1))
        evidence = Evidence({form: count * share for form, count in forms.items()}, rng)
        paragraphs = [" ".join(x.split()) for text in texts for x in _BREAK.split(text.decode())]
        for paragraph in paragraphs:
            evidence.add(paragraph)
        examples += [*Noise(gold, rng).examples(each), *evidence.examples(gold, each)]
        rows += _whole_words(dataset, gold, paragraphs, forms, rng)
        # Such a mark may close a quotation instead, so only what follows from joining it is shown.
        rows += (_in_place(x, "".join(own), own) for x, own in bare_apostrophes(gold, rng, each))
        divided += ((x, "".join(words), words) for x, words in clitics(gold, rng, 2 * each))
    for place, token, words in divided:
        examples.append([place.before, Whole(token), Mark.TOKEN, place.after])
        rows.append(_in_place(place, token, words))
    return _added(dataset, examples, rows)


def _in_place(place: Token, token: str, words: Sequence[str]) -> _Row:
    before, after = ([(x, ()) for x in text.split()] for text in (place.before, place.after))
    return [*before[-2:], (token, words), *after[:2]]


def _whole_words(
    dataset: Dataset,
    gold: Gold,
    paragraphs: Sequence[str],
    forms: Mapping[str, int],
    rng: random.Random,
) -> Iterator[_Row]:
    """The text's common words are whole, whatever a few typing mistakes in the treebank suggest."""
    rules, names = (dataset.vocabularies.texts(column) for column in ("splits", "form"))
    kept: Counter[str] = Counter()
    cut: Counter[str] = Counter()
    respelled: set[str] = set()
    for (rule, form, _), count, _ in dataset.count("splits", "form").items():
        if rule and (word := names[form].lower()).isalpha():
            (kept if rules[rule] == "keep" else cut)[word] += count
            respelled |= {word} if rules[rule].startswith("replace") else set()
    once = [word for word, count in (kept + cut).items() if count == 1]
    if not gold.words or not cut or sum(word in cut for word in once) > _MISTYPED * len(once):
        return
    common = [word for word, count in Counter(forms).most_common(_MOST_WHOLE_WORDS) if count > 2]
    for word in filter(str.isalpha, common):
        lower = word.lower()
        if lower not in respelled and (cut[lower] < 3 or cut[lower] < kept[lower]):
            for _ in range(6 + 2 * cut[lower] if cut[lower] else not kept[lower]):
                yield _in_place(rng.choice(gold.words), word, [word])
    yield from _in_careful_text({x for x in cut if kept[x]} - respelled, paragraphs)


def _in_careful_text(doubtful: set[str], paragraphs: Sequence[str]) -> Iterator[_Row]:
    """A word such as "its" is what it seems where the writer does type apostrophes."""
    taken: Counter[str] = Counter()
    for paragraph in filter(_CAREFUL.match, paragraphs):
        tokens = re.findall(r"[\w'\u2019]+|\S", paragraph)
        for at, token in enumerate(tokens):
            if token.lower() in doubtful and taken[token] < _MOST_PLACES:
                taken[token] += 1
                near = range(max(at - 2, 0), min(at + 3, len(tokens)))
                yield [(tokens[i], [token] * (i == at)) for i in near]


def _added(dataset: Dataset, examples: Sequence[Marked], rows: Sequence[_Row]) -> Dataset:
    shards, digest = list(dataset.shards), hashlib.sha256(dataset.digest.encode())
    for fold in range(_core.FOLDS):
        units, tokens = _core.Shard(), _core.Shard()
        for example in examples[fold :: _core.FOLDS]:
            _core.add_marked_text(units, dataset.vocabularies, *encode(example))
        for row in rows[fold :: _core.FOLDS]:
            _core.add_split_tokens(tokens, dataset.vocabularies, row)
        for data, sizes in (x for shard in (units, tokens) for x in shard.pieces(ITEMS_A_SHARD, 0)):
            digest.update(data)
            shards.append(Shard(dataset.spool.write(data), fold, False, sizes, False))
    return replace(dataset, shards=shards, digest=digest.hexdigest())

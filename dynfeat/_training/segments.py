"""Turns a treebank's tokens into the tokeniser's lessons (tasks/tokenizer.hpp)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from dynfeat import _core
from dynfeat._corpus import Sentence
from dynfeat._training.label_tree import LabelTree
from dynfeat._training.lemma_scripts import lower, shared_start

BOUNDARIES = ("join", "token", "sentence")
JOIN, TOKEN, SENTENCE = range(3)
KEEP = "keep"

# As in text/units.hpp.
_KINDS, _TERMINAL, _CLOSER, _SEALED = 8, 3, 4, 7
_SENTENCES_A_PASSAGE = 60
# A rarer outcome than this in its context is beyond the model, so it is not worth asking.
_WORTH_ASKING = 0.001


@dataclass
class Segments:
    """Some passages as units, and as the tokens that those make."""

    units: _core.Document
    contexts: list[int]
    boundaries: list[int | None] = field(default_factory=list)  # None after a passage's last unit
    tokens: list[list[str]] = field(default_factory=list)  # by sentence
    # For each token, the split rules that would give its words.
    rules: list[tuple[str, ...]] = field(default_factory=list)


def _passages(sentences: Iterable[Sentence]) -> list[list[Sentence]]:
    """Paragraphs that end in a full stop run on, which gives more sentence ends to learn from."""
    passages: list[list[Sentence]] = []
    for sentence in sentences:
        if not sentence.tokens:
            continue
        last = passages[-1] if passages else []
        runs_on = last and (
            not sentence.starts_paragraph or last[-1].text.rstrip("\"”')").endswith((".", "!", "?"))
        )
        if runs_on and len(last) < _SENTENCES_A_PASSAGE:
            last.append(sentence)
        else:
            passages.append([sentence])
    return passages


def segment(sentences: Iterable[Sentence]) -> Segments:
    texts, placed, at = [], [], 0
    for number, passage in enumerate(_passages(sentences)):
        text = ""
        for sentence in passage:
            # A script without spaces may or may not have one between sentences.
            unspaced = sentence.text.count(" ") * 4 < len(sentence.tokens) - 4
            text += "" if not text or (unspaced and number % 2) else " "
            placed.append((at + len(text), sentence))
            text += sentence.text
        texts.append(text)
        at += len(text) + 1
    result = Segments(*_core.split_units(texts))
    unit_ends = result.units.offsets()[1::2]
    labels = _add_tokens(result, placed, set(unit_ends))
    result.boundaries = [labels.get(end, JOIN) for end in unit_ends]
    for first, end in result.units.sentences():
        if end > first:
            result.boundaries[end - 1] = None
    return result


def _add_tokens(
    result: Segments, placed: Sequence[tuple[int, Sentence]], unit_ends: set[int]
) -> dict[int, int]:
    """Tokens that part inside a unit stay together, for a split rule to part. Returns the ends."""
    ends = {}
    for base, sentence in placed:
        result.tokens.append([])
        first_word = word = pieces = start = 0
        for number, (begin, end, words) in enumerate(sentence.tokens, 1):
            start = start if pieces else begin
            word, pieces = word + words, pieces + 1
            if base + end not in unit_ends and number < len(sentence.tokens):
                continue
            ends[base + end] = TOKEN if number < len(sentence.tokens) else SENTENCE
            token, forms = sentence.text[start:end], sentence.forms[first_word:word]
            result.tokens[-1].append(token)
            result.rules.append(_rules(token, forms, separate=pieces == len(forms)))
            first_word, pieces = word, 0
    return ends


def _rules(token: str, words: list[str], separate: bool) -> tuple[str, ...]:
    if len(words) == 1 or len(token.split()) != 1:
        return (KEEP,)
    if "".join(words) == token:
        # Any one word may be "the rest"; the rule that suits most tokens is picked later.
        lengths = [str(_core.count_graphemes(word)) for word in words]
        kind = "tokens" if separate else "words"
        return tuple(
            "\t".join([kind, *lengths[:i], "0", *lengths[i + 1 :]]) for i in range(len(words))
        )
    token, first, *others = map(lower, _core.spellings([token, *words])[0])
    kept = shared_start(token[:-1], first)
    kept = kept if kept > 2 else 0  # "du" is not "d" and an ending
    return ("\t".join(["replace", token[kept:], first[kept:], *others]),)


def choose_rules(parts: Sequence[Segments]) -> dict[tuple[str, ...], str]:
    tokens: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        flat = (token for sentence in part.tokens for token in sentence)
        for token, rules in zip(flat, part.rules, strict=True):
            for rule in rules:
                tokens[rule].add(token)
    options = {rules for part in parts for rules in part.rules}
    return {rules: max(rules, key=lambda rule: len(tokens[rule])) for rules in options}


def boundary_tree(parts: Sequence[Segments]) -> LabelTree:
    """Leaves the model only the boundaries that are in doubt."""
    seen: list[Counter[int]] = [Counter() for _ in range(2 * _KINDS * _KINDS)]
    for part in parts:
        for context, label in zip(part.contexts, part.boundaries, strict=True):
            if label is not None:
                seen[context][label] += 1
    legal = []
    for context, counts in enumerate(seen):
        spaced, before, after = context // _KINDS**2, context // _KINDS % _KINDS, context % _KINDS
        labels = {x for x, n in counts.items() if n >= _WORTH_ASKING * counts.total()}
        if counts.total() < 100:
            labels |= {TOKEN, SENTENCE} if spaced and before in (_TERMINAL, _CLOSER) else {TOKEN}
        if _SEALED in (before, after):
            labels = (labels | {TOKEN}) - {JOIN}
        legal.append(sorted(labels))
    return LabelTree.flat(BOUNDARIES, legal)

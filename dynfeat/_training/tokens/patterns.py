"""What a treebank shows too seldom to learn, made again from its other words and sentences."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dynfeat._files.corpus import Sentence
from dynfeat._training.tokens.marks import Mark, Marked, Token, Whole, end_of, start_of
from dynfeat._training.tokens.noise import Gold

_STOPPED = re.compile(r"([^\"\u201c-\u201e\u00ab\u00bb]*[^\W\d_]) ?([.!?\u3002\uff01\uff1f])")
_QUOTES = (('"', '"'), ("\u201c", "\u201d"), ("\u00ab", "\u00bb"), ("\u00ab ", " \u00bb"))
_UNSPACED_QUOTES = (("\u201c", "\u201d"), ("\u300c", "\u300d"))
_FEWEST_TO_SHOW = 5


def quotations(sentences: Sequence[Sentence], rng: random.Random, count: int) -> Iterator[Marked]:
    """A closing mark stays with its sentence, and an opening one goes with the next."""
    whole = [x for sentence in sentences if (x := _STOPPED.fullmatch(sentence.text))]
    # As in German, where these marks point inwards.
    inwards = sum(bool(re.search(r"(^| )\u00bb\w", x.text)) for x in sentences) >= _FEWEST_TO_SHOW
    for _ in range(count if whole else 0):
        before, quoted, after = rng.choices(whole, k=3)
        gap = " " * quoted[2].isascii()
        left, right = rng.choice(_QUOTES[: 2 if inwards else 4] if gap else _UNSPACED_QUOTES)
        wide = left[1:]  # French spaces its marks
        # Treebanks differ on whether a colon ends a sentence.
        lead: Marked = rng.choice(
            [
                [end_of(before[0]), Mark.SENTENCE],
                [end_of(before[1]), wide + (":" if gap else "\uff1a")],
            ]
        )
        following: Marked
        stop, following = quoted[2], [Mark.SENTENCE, gap, start_of(after[0])]
        if after[0][0].isupper() and rng.random() < 0.25:
            stop, following = wide + rng.choice("?!"), [Mark.TOKEN, gap, start_of(after[0]).lower()]
        inside: Marked = [left[0], Mark.TOKEN, wide, quoted[1], Mark.TOKEN, stop, Mark.TOKEN, right]
        yield [*lead, gap, *inside, *following]


def junctions(sentences: Sequence[Sentence], rng: random.Random, count: int) -> Iterator[Marked]:
    """In a script with no capitals, only a sentence's last word can show that it has no stop."""
    spaced = (x.text for x in sentences if 2 * x.text.count(" ") > len(x.tokens))
    texts = [text for text in spaced if text.lower() == text.upper()]
    if 20 * sum(text[-1].isalpha() for text in texts) > len(sentences):
        for _ in range(count):
            last, first = rng.choices(texts, k=2)
            yield [end_of(last.removesuffix(".")), Mark.SENTENCE, " ", start_of(first)]


def hyphened_clitics(gold: Gold, rng: random.Random, count: int) -> Iterator[Marked]:
    """As in the French "dit-on": any short pronoun, after any verb."""
    pairs = [
        (host, clitic)
        for host, clitic in pairwise(gold.tokens)
        if clitic.upos == "PRON" and clitic.text[0] == "-" and clitic.before.endswith(host.text)
    ]
    if len(pairs) < _FEWEST_TO_SHOW:
        return
    pronouns = sorted(
        {x.text.lower() for x in gold.tokens if x.upos == "PRON" and x.text.isalpha()}
    )
    seen = [clitic.text.lower() for _, clitic in pairs]
    starts = {"-", *(x[: x.rindex("-") + 1] for x in seen)}
    made = [start + x for start in sorted(starts) for x in pronouns if 1 < len(x) < 6]
    tags = {host.upos for host, _ in pairs}
    hosts = [x for x in gold.words if x.upos in tags]
    nouns = [x for x in gold.nouns if len(x.text) > 3]
    keeps_compounds = nouns and sum("-" in x.text[1:-1] for x in gold.tokens) > 2 * len(pairs)
    for _ in range(count if hosts and made and gold.ends else 0):
        host, clitic = rng.choice(hosts), rng.choice(rng.choice([seen, made, made]))
        if rng.random() < 0.3:  # a pronoun that the treebank lacks
            clitic = "-" + "".join(rng.choices(host.text.lower(), k=2))
        first: Marked = [rng.choice(gold.ends)[0], rng.choice([".", " ?"]), Mark.SENTENCE, " "]
        start: Marked = rng.choice([[host.before, host.text], [*first, host.text.title()]])
        yield [*start, Mark.TOKEN, Whole(clitic), Mark.TOKEN, host.after]
        # Where the treebank keeps compounds whole, a noun is no clitic.
        if keeps_compounds:
            one, other = rng.choice(gold.words), rng.choice(nouns)
            yield [other.before, Whole(f"{one.text}-{other.text}"), Mark.TOKEN, other.after]


def infixed_clitics(
    gold: Gold, sentences: Sequence[Sentence], rng: random.Random, count: int
) -> Iterator[tuple[Token, str, list[str]]]:
    """As in the Portuguese "dir-lhe-ia", of "diria" and "lhe": a place, a token and its words."""
    parted = [(x.text.split("-"), x.words) for x in gold.tokens if len(x.words) == 2]
    shown = [x for x, words in parted if len(x) == 3 and words == [x[0] + x[2], x[1]]]
    clitics = Counter(x[1] for x, words in parted if x == words)
    verbs = [
        (lemma, form.removeprefix(lemma))
        for x in (sentences if shown else ())
        for form, lemma, upos in zip(x.forms, x.column("lemma"), x.column("upos"), strict=True)
        if upos == "VERB" and lemma and form.startswith(lemma) and form != lemma
    ]
    verbs = [x for x in verbs if x[0][-1] == shown[0][0][-1]]
    endings = sorted({ending for _, ending in verbs})
    for _ in range(count if verbs and clitics and gold.words else 0):
        stem, ending = rng.choice(verbs)[0], rng.choice(endings)
        stem, clitic = rng.choice([stem, stem.title()]), rng.choice(clitics.most_common(6))[0]
        yield rng.choice(gold.words), f"{stem}-{clitic}-{ending}", [stem + ending, clitic]

"""Reads gold, dev and silver data into a Dataset."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from dynfeat import _core
from dynfeat._base.names import TASK_TABLE, TASKS, TEACHER_COMMENT
from dynfeat._base.progress import Progress
from dynfeat._base.threads import read_ahead
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import (
    Corpus,
    Data,
    Piece,
    PlainLabels,
    Sentence,
    Summary,
    document,
    summaries,
)
from dynfeat._training.dataset import ITEMS_A_SHARD, Dataset, Origin, Shard
from dynfeat._training.split import hold_out, shares
from dynfeat._training.spool import Spool

_ITEMS_A_SHUFFLE = 200_000
_PIECES_A_FOLD = 4  # of silver, in a row
_TYPED_SAMPLE = 8000


@dataclass(frozen=True)
class Sources:
    data: Data
    dev: Data | None = None
    silver: Data | None = None
    reading: Reading = field(default_factory=Reading)
    # Set when the main data is a teacher's too: its name, and the files that it labelled.
    teacher: str | None = None
    names: list[str] | None = None
    encodes_dev: bool = False
    model_labelled: bool = False  # the main data, by a teacher that is not named


class _Encoder:
    """Gathers sentences by fold, and spools them in shuffled shards."""

    def __init__(self, spool: Spool) -> None:
        self.vocabularies = _core.Vocabularies()
        self.shards: list[Shard] = []
        self.digest = hashlib.sha256()
        self.crossing = 0
        self._spool = spool
        # By fold: words, units and tokens.
        self._open: dict[int, list[_core.Shard]] = defaultdict(
            lambda: [_core.Shard() for _ in range(3)]
        )

    def add(self, piece: Piece, numbers: list[int], fold: int, tasks: set[str], gold: bool) -> None:
        """`tasks` are those that the piece's file has."""
        words, units, tokens = self._open[fold]
        self.crossing += words.add_words(self.vocabularies, piece.doc, numbers, sorted(tasks))
        if "tokenize" in tasks:
            _core.add_segments(units, tokens, self.vocabularies, piece.doc, numbers)
        if len(words) >= _ITEMS_A_SHUFFLE:
            self._flush(fold, gold)

    def finish(self, gold: bool) -> None:
        for fold in sorted(self._open):
            self._flush(fold, gold)

    def _flush(self, fold: int, gold: bool) -> None:
        for kind, shard in enumerate(self._open.pop(fold)):
            for data, sizes in shard.pieces(ITEMS_A_SHARD, len(self.shards)):
                self.digest.update(data)
                self.shards.append(Shard(self._spool.write(data), fold, gold, sizes, kind == 0))


def read_dataset(
    sources: Sources, wanted: Sequence[str], spool: Spool, progress: Progress
) -> tuple[Dataset, list[str]]:
    """Also returns what is worth saying about the data. No `wanted` tasks means all."""
    plain = PlainLabels.for_tasks(wanted)
    typed = _TYPED_SAMPLE * (not wanted or "tokenize" in wanted)
    Corpus.check_flags(sources.reading, sources.data, sources.dev, sources.silver)
    corpora = [Corpus(sources.data, sources.reading, plain)]
    pieces = [(piece, summaries(piece, limited=True)) for piece in corpora[0].pieces_or_error()]
    everything = [sentence for _, found in pieces for sentence in found]
    notes: list[str] = []
    both: set[int] = set()
    if sources.dev is None:
        held, both = hold_out(everything)
        dev_pieces = [(piece, [x.hash in held for x in found]) for piece, found in pieces]
        notes.append("no dev data was given: " + _describe_dev(everything, held, both))
    else:
        corpora.append(Corpus(sources.dev, sources.reading, plain))
        held = set()
        dev_pieces = [(x, [True] * x.doc.sentence_count()) for x in corpora[-1].pieces_or_error()]
    dev = Corpus.sentences(dev_pieces)
    encoder = _Encoder(spool)
    words = _add_gold(encoder, pieces, held - both)
    if not wanted or "parse" in wanted:
        notes += _describe_trees(pieces, encoder.crossing)
    by_a_model = sources.model_labelled or bool(sources.teacher)
    gold = Origin(sources.names or corpora[0].names, words, by_a_model, sources.teacher)
    silver = None
    if sources.silver:
        corpora.append(Corpus(sources.silver, sources.reading, plain))
        silver = _add_silver(encoder, corpora[-1], dev, progress)
        if sources.teacher:
            silver = silver._replace(files=gold.files, teacher=sources.teacher)
    if not sources.teacher:
        notes += [f"{name}: {taken}" for c in corpora for name, taken in c.layouts.items()]
    notes += [f"{c.name}: skipped {c.skipped} bad sentences" for c in corpora if c.skipped]
    for column in ("form", *(part for task in TASK_TABLE.values() for part in task.parts)):
        encoder.digest.update(repr(encoder.vocabularies.texts(column)).encode())
    encoder.digest.update(repr((dev, gold, silver, encoder.shards)).encode())
    shards = list(encoder.shards)
    for piece, flags in dev_pieces if sources.encodes_dev else ():
        tasks = {task for found in summaries(piece) for task in found.tasks}
        encoder.add(
            piece, [i for i, flag in enumerate(flags) if flag], _core.FOLDS, tasks, gold=True
        )
    encoder.finish(gold=True)
    dataset = Dataset(
        corpora[0].name,
        spool,
        encoder.vocabularies,
        shards,
        gold,
        silver,
        dev,
        bool(both),
        encoder.digest.hexdigest(),
        encoder.shards[len(shards) :],
        _sample(pieces, held - both, typed),
    )
    return dataset, notes


def _sample(
    pieces: Sequence[tuple[Piece, list[Summary]]], held: set[int], size: int
) -> list[Sentence]:
    spaced = {piece.source for piece, found in pieces for x in found if "tokenize" in x.tasks}
    pieces = [(piece, found) for piece, found in pieces if size and piece.source in spaced]
    every = sum(len(found) for _, found in pieces) // max(size, 1) + 1
    return Corpus.sentences(
        (piece, [x.hash not in held and x.hash % every == 0 for x in found])
        for piece, found in pieces
    )


def _describe_dev(sentences: Sequence[Summary], held: set[int], both: set[int]) -> str:
    if both:
        return "there are too few sentences to spare, so the scores are on training data"
    return f"{sum(x.hash in held for x in sentences)} training sentences serve for it"


def _describe_trees(pieces: Sequence[tuple[Piece, list[Summary]]], crossing: int) -> list[str]:
    treebanks = {piece.source for piece, found in pieces for x in found if "parse" in x.tasks}
    if not treebanks:
        return []
    lacking = sum(
        "parse" not in x.tasks
        for piece, found in pieces
        if piece.source in treebanks
        for x in found
    )
    return [f"parse: {lacking} sentences with an unknown HEAD are left out"] * bool(lacking) + [
        f"parse: {crossing} non-projective trees are trained on, with arcs lifted"
    ] * bool(crossing)


def _count_words(words: Counter[str], sentences: Iterable[Summary], in_file: set[str]) -> None:
    # For these tasks, a sentence with no label at all is an example too.
    whole = {task for task in in_file if task == "tokenize" or TASK_TABLE[task].nothing}
    for sentence in sentences:
        for task in (sentence.tasks & in_file) | whole:
            words[task] += sentence.words


def _add_gold(
    encoder: _Encoder, pieces: Sequence[tuple[Piece, list[Summary]]], held: set[int]
) -> Counter[str]:
    in_file: dict[str, set[str]] = defaultdict(set)
    for piece, found in pieces:
        in_file[piece.source].update(*(sentence.tasks for sentence in found))
    kept = [[i for i, s in enumerate(found) if s.hash not in held] for _, found in pieces]
    folds = iter(shares(sum(map(len, kept)), _core.FOLDS))
    words: Counter[str] = Counter()
    for (piece, found), numbers in zip(pieces, kept, strict=True):
        # A fold's runs go together, since the tokeniser learns from each sentence's next one.
        by_fold: dict[int, list[int]] = defaultdict(list)
        for number in numbers:
            by_fold[next(folds)].append(number)
        for fold, chosen in by_fold.items():
            encoder.add(piece, chosen, fold, in_file[piece.source], gold=True)
        _count_words(words, (found[i] for i in numbers), in_file[piece.source])
    encoder.finish(gold=True)
    return Counter({task: words[task] for task in TASKS if words[task]})


def _add_silver(
    encoder: _Encoder, corpus: Corpus, dev: Sequence[Sentence], progress: Progress
) -> Origin:
    """It streams, so a file's tasks are those of its sentences so far."""
    # These sentences would flatter the dev scores.
    held = {key for key, _, _ in _core.summaries(document(dev))}
    in_file: dict[str, set[str]] = defaultdict(set)
    words: Counter[str] = Counter()
    teachers: set[str] = set()
    read = ((piece, summaries(piece, limited=True)) for piece in corpus.pieces())
    with progress.track("silver", unit="words") as advance:
        for number, (piece, found) in enumerate(read_ahead(read)):
            tasks, named = in_file[piece.source], piece.doc.comment_values(TEACHER_COMMENT)
            tasks.update(*(sentence.tasks for sentence in found))
            teachers |= named
            if named:  # a teacher's tokens are our tokeniser's own, mistakes and all
                tasks.discard("tokenize")
            numbers = [i for i, sentence in enumerate(found) if sentence.hash not in held]
            encoder.add(piece, numbers, number // _PIECES_A_FOLD % _core.FOLDS, tasks, gold=False)
            _count_words(words, (found[i] for i in numbers), tasks)
            advance(len(piece.doc))
    encoder.finish(gold=False)
    words = Counter(dict(sorted(words.items())))
    return Origin(corpus.names, words, True, ", ".join(sorted(teachers)) or None)

"""A teacher's saved answers, and their alignment to our words."""

from __future__ import annotations

import itertools
import json
import os
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence

from dynfeat import _core
from dynfeat._errors import Error
from dynfeat._io.chunks import ChunkReader, Reading
from dynfeat._io.source import Source
from dynfeat._names import StrPath

# (start, end, label): one for each of the teacher's own words, in code points.
Piece = tuple[int, int, str]
# (start, end, the number of its word)
Subword = tuple[int, int, int]
# Passages with their pieces.
Labelled = Iterator[tuple[str, list[Piece]]]

_RECORD_START = b'{"teacher": '
_PASSAGES_A_SAVE = 256
_CHARACTERS_A_SAVE = 40_000
_BLANK_LINE = re.compile(r"\n\s*\n")


def read_passages(paths: Iterable[StrPath], encoding: str | None = None) -> Iterator[str]:
    for path in paths:
        reader = ChunkReader(Source(path, encoding), "text", Reading())
        for chunk in reader.chunks():
            yield from filter(
                None, map(str.strip, _BLANK_LINE.split(reader.valid_text(chunk)[0].decode()))
            )


def label_passages(
    passages: Iterable[str],
    path: StrPath,
    teacher_name: str,
    label: Callable[[Sequence[str]], list[list[Piece]]],
    advance: Callable[[int], None],
) -> Labelled:
    """Takes the answers that the file has, and appends the others to it as they are made."""
    remaining = iter(passages)
    with open(path, "a+b") as file:
        file.seek(0)
        good = 0
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") and _RECORD_START.startswith(line[: len(_RECORD_START)]):
                break  # cut short by a crash
            text = next(remaining, None)
            if text is None:
                return
            yield text, _saved_pieces(line, text, teacher_name, f"{os.fspath(path)}:{number}")
            advance(len(text))
            good += len(line)
        file.truncate(good)
        for batch in _batches(remaining):
            answers = list(zip(batch, label(batch), strict=True))
            for text, pieces in answers:
                record = {"teacher": teacher_name, "text": text, "labels": pieces}
                file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
            file.flush()
            advance(sum(map(len, batch)))
            yield from answers


def _saved_pieces(line: bytes, text: str, teacher_name: str, place: str) -> list[Piece]:
    try:
        record = json.loads(line)
        if record["text"] == text and record["teacher"] == teacher_name:
            return [(int(start), int(end), str(label)) for start, end, label in record["labels"]]
    except (ValueError, KeyError, TypeError):
        raise Error(
            f"{place}: this is not a file of a teacher's labels; name another with --labels"
        ) from None
    raise Error(
        f"{place}: these labels are of another text or teacher; name a new file with --labels"
    )


def _batches(passages: Iterator[str]) -> Iterator[list[str]]:
    while True:
        batch, size = [], 0
        for text in itertools.islice(passages, _PASSAGES_A_SAVE):
            batch.append(text)
            size += len(text)
            if size >= _CHARACTERS_A_SAVE:
                break
        if not batch:
            return
        yield batch


def join_subwords(text: str, subwords: Iterable[tuple[Subword, str]]) -> list[Piece]:
    """Some tokenisers part words only at white space, so punctuation parts them here too."""
    pieces: list[Piece] = []
    last = None
    for (start, end, number), label in subwords:
        start = end - len(text[start:end].lstrip())
        edge = text[max(start - 1, 0) : start + 1]
        if number == last and (
            start == pieces[-1][0] or not any(unicodedata.category(c)[0] == "P" for c in edge)
        ):
            pieces[-1] = pieces[-1][0], max(end, pieces[-1][1]), pieces[-1][2]
        else:
            pieces.append((start, end, label))
        last = number
    return pieces


def as_entity_tag(label: str) -> str:
    """Some models give a bare `PER` to each word of a name, or write `B_PER`."""
    if _core.is_entity_tag(label):
        return label
    return label.replace("_", "-", 1) if re.match("[BI]_.", label) else "I-" + label


def align(
    doc: _core.Document, pieces: Sequence[Piece], entities: bool
) -> Iterator[tuple[list[str], list[str]]]:
    """Each sentence's words, each with the label of the teacher's piece that it starts in."""
    text, forms, starts = doc.text(), doc.forms(), doc.offsets()[0::2]
    # Some tokenisers make a piece of a line break, whose label would cut a name in two.
    pieces = [piece for piece in pieces if text[piece[0] : piece[1]].strip()]
    for first, end in doc.multiwords():  # their words share the token's place
        for word in range(first + 1, end):
            starts[word] = starts[word - 1] + len(forms[word - 1])
    piece_starts = [piece[0] for piece in pieces]
    numbers = [max(bisect_right(piece_starts, start) - 1, 0) for start in starts]
    for word, number in enumerate(numbers if pieces else ()):
        if piece_starts[number] < starts[word]:  # as "n't" does in "didn", which is about "did"
            own = range(number + 1, bisect_right(piece_starts, starts[word] + len(forms[word]) - 1))
            lettered = (n for n in own if any(map(str.isalnum, text[slice(*pieces[n][:2])])))
            numbers[word] = next(lettered, number)
    spans = (
        {
            at: span
            for span in _core.entity_spans([as_entity_tag(p[2]) for p in pieces])
            for at in range(*span[:2])
        }
        if entities
        else {}
    )
    for first, end in doc.sentences() if pieces else ():
        labels, previous = [], None
        for word in range(first, end):
            _, piece_end, label = pieces[numbers[word]]
            span = spans.get(numbers[word]) if starts[word] < piece_end else None
            if entities:
                label = "O" if span is None else ("I-" if span == previous else "B-") + span[2]
            labels.append(label)
            previous = span
        yield forms[first:end], labels


def as_columns(forms: Sequence[str], labels: Sequence[str]) -> str:
    return "".join(f"{form}\t{label}\n" for form, label in zip(forms, labels, strict=True)) + "\n"

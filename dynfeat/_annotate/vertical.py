"""Vertical files, as CWB and Sketch Engine read them: a token a line, between lines of XML."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dynfeat import _core
from dynfeat._annotate.job import Job
from dynfeat._errors import Error
from dynfeat._io.source import Source
from dynfeat._pipeline import runtime_of

COLUMNS = ("form", "lemma", "upos", "xpos", "feats", "id", "head", "deprel", "ner")

_STRUCTURE = re.compile(r"\s*<(/?)([^\W\d][\w.:-]*|[?!])(\s.*|/|(?<=[?!]).*)?>\s*")
_CHARACTER_REFERENCE = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_CLINGS = re.compile(r"[.,;:!?)\]]+|n['’]t|['’]\w{1,2}")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\t": " ", "\n": " "})
_TOKENS_A_BLOCK = 20_000


def _columns(job: Job) -> Sequence[str]:
    wanted: list[str] = [c for c in ("upos", "xpos", "lemma") if c in job.nlp.tasks] or [
        job.label_task
    ]
    return job.columns or ["form", *("deprel" if c == "parse" else c for c in wanted)]


def _cells(doc: _core.Document, column: str) -> list[str]:
    if column == "id":
        return [str(i + 1) for first, end in doc.sentences() for i in range(end - first)]
    if column == "head":
        return [str(head) if head >= 0 else "_" for head in doc.heads()]
    values = (
        doc.forms() if column == "form" else doc.labels("parse" if column == "deprel" else column)
    )
    escaped = {value: (value or "_").translate(_ESCAPES) for value in set(values)}
    return [escaped[value] for value in values]


def format_sentences(doc: _core.Document, job: Job) -> bytes:
    rows = list(map("\t".join, zip(*(_cells(doc, c) for c in _columns(job)), strict=True)))
    sentences = ("\n".join(rows[first:end]) for first, end in doc.sentences() if end > first)
    return "".join(f"<s>\n{sentence}\n</s>\n" for sentence in sentences).encode()


@dataclass
class Block:
    """Lines of a vertical file, and the numbers of those that are tokens."""

    lines: list[str] = field(default_factory=list)
    # Each run of tokens, and whether the file has it in an <s> already.
    runs: list[tuple[list[int], bool]] = field(default_factory=list)


def read_blocks(source: Source, job: Job) -> Iterator[Block]:
    skipped: list[int] = []
    block, inside = Block(), False
    run: list[int] = []
    longest = runtime_of(job.nlp).options["max_sentence_length"]
    for number, line in source.lines(skipped if job.reading.skip_errors else None):
        tag = _STRUCTURE.fullmatch(line) if "<" in line else None
        if tag is None and line.strip():
            if not line.partition("\t")[0].strip():
                if not job.reading.skip_errors:
                    raise Error(f"{source.name}:{number}: the token is empty")
                skipped.append(number)
                continue
            if not run:
                block.runs.append((run, inside))
            run.append(len(block.lines))
            ends = len(run) >= (longest if inside else _TOKENS_A_BLOCK)
        elif tag is not None and (tag[2] in "?!" or line.rstrip().endswith("/>")):
            ends = False  # such as <g/>, which sits inside a sentence
        else:
            # An added <s> must not cross other elements, so outside one every tag ends the run.
            ends = not inside or (tag is not None and tag[2] == "s")
            inside = not tag[1] if tag is not None and tag[2] == "s" else inside
        block.lines.append(line)
        if ends:
            run = []
        if not run and len(block.lines) >= _TOKENS_A_BLOCK:
            yield block
            block = Block()
    job.skipped += len(skipped)
    yield block


def _form(line: str) -> str:
    form = line.partition("\t")[0].strip()
    return (
        _CHARACTER_REFERENCE.sub(lambda found: html.unescape(found[0]), form)
        if "&" in form
        else form
    )


def _divide(job: Job, forms: list[str]) -> list[int]:
    """The ends of the sentences in a run of tokens, as the tokeniser finds them in its text."""
    longest = runtime_of(job.nlp).options["max_sentence_length"]
    if not runtime_of(job.nlp).tokenizes:
        return [*range(longest, len(forms), longest), len(forms)]
    pieces, length, token_ends = [], 0, {}
    for number, form in enumerate(forms, 1):
        pieces.append(form if _CLINGS.fullmatch(form) else " " + form)
        length += len(pieces[-1])
        token_ends[length] = number
    doc = _core.Document()
    job.engine().tokenize("".join(pieces), doc)
    offsets = doc.offsets()
    ends = {token_ends.get(offsets[2 * end - 1], len(forms)) for _, end in doc.sentences()}
    return sorted(ends | {len(forms)})


def annotate_block(block: Block, job: Job) -> tuple[_core.Document, bytes]:
    """The new columns follow those that each token's line has already."""
    sentences, added = [], []
    for run, inside in block.runs:
        forms = [_form(block.lines[at]) for at in run]
        ends = [len(run)] if inside else _divide(job, forms)
        for first, end in zip([0, *ends], ends, strict=False):
            sentences.append(forms[first:end])
            if not inside:
                added.append((run[first], run[end - 1]))
    doc = _core.Document(sentences)
    job.engine().annotate(doc)
    lines = block.lines
    places = [at for run, _ in block.runs for at in run]
    cells = [_cells(doc, column) for column in _columns(job) if column != "form"]
    for at, *row in zip(places, *cells, strict=True):
        lines[at] = "\t".join([lines[at].rstrip(" "), *row])
    for first, last in added:
        lines[first] = "<s>\n" + lines[first]
        lines[last] += "\n</s>"
    return doc, "".join(line + "\n" for line in lines).encode()

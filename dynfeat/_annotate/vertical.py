"""Reads vertical files, as CWB and Sketch Engine do: a token a line, between lines of XML."""

from __future__ import annotations

import html
import itertools
import re
import warnings
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from dynfeat import _core
from dynfeat._annotate.job import Job
from dynfeat._annotate.writer import Done, Turn, Work
from dynfeat._files.source import Source

_NAME = r"[^\W\d][\w.:-]*"
_ATTRIBUTE = re.compile(rf"""\s+({_NAME})\s*=\s*("[^"]*"|'[^']*'|[^\s"'<>]+)""")
_TAG = re.compile(rf"<(?P<end>/?)(?P<name>{_NAME})(?P<rest>(?:{_ATTRIBUTE.pattern})*\s*/?)>")
_MARKUP = re.compile(
    rf"\s*(?:(?:{_TAG.pattern})\s*)+|\s*<!--.*-->\s*|\s*<[?!][^\W\d][^<]*>\s*", re.S
)
# Real corpora have unescaped quotes and bare values, as in `<s 12>`. A token's line has tabs.
_LOOSE_TAG = re.compile(
    rf"\s*<(?P<end>/?)(?P<name>{_NAME}|[?!])(?P<rest> [^\t]*|(?<=[?!])[^\t]*)>\s*"
)
_UNKNOWN_WORDS = ("<unk>", "<UNK>")  # as language models' corpora write them
_LINES_A_TAG, _LINES_A_COMMENT = 50, 10_000
_SENTENCES, _PARAGRAPHS, _DOCUMENTS = ("s", "sentence"), ("p", "paragraph"), ("doc", "text")

_CHARACTER_REFERENCE = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_CLINGS = re.compile(r"[.,;:!?)\]]+|n['’]t|['’]\w{1,2}")
_LINES_A_BLOCK = 20_000


@dataclass
class _Run:
    """Tokens that no sentence's end is known to part."""

    is_sentence: bool  # the file has it in an element already
    document: str | None  # the id of the one that it starts
    starts_paragraph: bool
    lines: list[int] = field(default_factory=list)  # in its block
    forms: list[str] = field(default_factory=list)
    glued: list[bool] = field(default_factory=list)  # each to the one before it


@dataclass
class _Block:
    lines: list[str] = field(default_factory=list)
    runs: list[_Run] = field(default_factory=list)


def _unescaped(text: str) -> str:
    return _CHARACTER_REFERENCE.sub(lambda x: html.unescape(x[0]), text) if "&" in text else text


def _items(
    lines: Iterator[tuple[int, str]],
) -> Iterator[tuple[int, str, list[re.Match[str]] | None]]:
    """Each line, with its tags if it is markup. Markup of several lines comes as one."""
    ahead: deque[tuple[int, str]] = deque()
    while item := ahead.popleft() if ahead else next(lines, None):
        number, line = item
        if "<" not in line or not line.lstrip().startswith("<") or line.strip() in _UNKNOWN_WORDS:
            yield number, line, None
            continue
        is_comment = line.lstrip().startswith("<!--")
        end, most = ("-->", _LINES_A_COMMENT) if is_comment else (">", _LINES_A_TAG)
        if end not in line and "\t" not in line.strip():
            ahead.extend(itertools.islice(lines, max(most - len(ahead), 0)))
            for count, (_, later) in enumerate(itertools.islice(ahead, most), 1):
                if end in later:
                    whole = "\n".join([line, *(x for _, x in itertools.islice(ahead, count))])
                    if _MARKUP.fullmatch(whole):
                        line = "\n".join([line, *(ahead.popleft()[1] for _ in range(count))])
                        break
        if _MARKUP.fullmatch(line):
            yield number, line, [] if is_comment else list(_TAG.finditer(line))
        else:
            yield number, line, [tag] if (tag := _LOOSE_TAG.fullmatch(line)) else None


class _Reader:
    def __init__(self, job: Job, source: Source) -> None:
        self._job, self._source = job, source
        self._longest = job.nlp.options["max_sentence_length"]
        self._column = max((job.reading.token_column or 1) - 1, 0)
        self._block = _Block()
        self._run: _Run | None = None
        self._inside = self._glued = self._starts_paragraph = False
        self._document: str | None = None
        self._tabs: int | None = None  # of the first block's widest row

    def blocks(self) -> Iterator[_Block]:
        job, name = self._job, self._source.name
        skip = partial(job.skipped.update, [name]) if job.reading.skip_errors else None
        for number, line, tags in _items(self._source.lines(skip)):
            if tags is None and line.strip():
                self._add_token(number, line.rstrip(" "))
            else:
                self._block.lines.append(line)
                for tag in tags or ():
                    self._follow(tag)
                if tags is None and not self._inside:
                    self._run = None
            if self._run is None and len(self._block.lines) >= _LINES_A_BLOCK:
                yield self._finish_block()
        yield self._finish_block()

    def _add_token(self, number: int, line: str) -> None:
        cells = line.split("\t")
        form = cells[self._column].strip() if self._column < len(cells) else ""
        if not form:
            return self._job.bad_record(self._source, number, "the token is empty")
        if self._tabs is not None and len(cells) > self._tabs + 1:
            cause = f"found {len(cells)} columns, where the file started with {self._tabs + 1}"
            return self._job.bad_record(self._source, number, cause)
        if self._run is None:
            self._run = _Run(self._inside, self._document, self._starts_paragraph)
            self._block.runs.append(self._run)
            self._document, self._starts_paragraph = None, False
        self._run.lines.append(len(self._block.lines))
        self._run.forms.append(_unescaped(form))
        self._run.glued.append(self._glued)
        self._block.lines.append(line)
        self._glued = False
        if len(self._run.lines) >= (self._longest if self._inside else _LINES_A_BLOCK):
            self._run = None
        return None

    def _follow(self, tag: re.Match[str]) -> None:
        name = tag["name"].lower()
        self._glued |= name == "g"
        if name in ("?", "!", "g") or tag["rest"].endswith("/"):
            return
        # An added <s> must not cross other elements, so outside one every tag ends the run.
        if not self._inside or name in _SENTENCES:
            self._run = None
        if name in _SENTENCES:
            self._inside = not tag["end"]
        self._starts_paragraph |= name in _PARAGRAPHS and not tag["end"]
        if name in _DOCUMENTS and not tag["end"]:
            id = dict(_ATTRIBUTE.findall(tag["rest"])).get("id", "")
            self._document = _unescaped(id[1:-1] if id[:1] in "'\"" else id) or self._document or ""

    def _finish_block(self) -> _Block:
        """Short rows are filled up, so that the new labels stand in their own columns."""
        block, self._block = self._block, _Block()
        tabs = {at: block.lines[at].count("\t") for run in block.runs for at in run.lines}
        if self._tabs is None and tabs:
            self._tabs = max(tabs.values())
            forms = (form for run in block.runs for form in run.forms)
            if len(tabs) > 2 and not self._tabs and all(" " in x for x in forms):
                warnings.warn(
                    f"{self._source.name}: every row has spaces and no tab, so each is read as "
                    "one token; if the spaces part columns, replace them with tabs",
                    stacklevel=1,
                )
        for at, count in tabs.items():
            block.lines[at] += "\t_" * ((self._tabs or 0) - count)
        return block


def _sentence_ends(job: Job, run: _Run) -> list[int]:
    """As the tokeniser finds them in the run's text."""
    size = len(run.forms)
    if run.is_sentence:
        return [size]
    pieces = [
        form if glued or _CLINGS.fullmatch(form) else " " + form
        for form, glued in zip(run.forms, run.glued, strict=True)
    ]
    token_ends = {end: n for n, end in enumerate(itertools.accumulate(map(len, pieces)), 1)}
    doc = _core.Document()
    job.engine().tokenize("".join(pieces), doc)
    offsets = doc.offsets()
    return sorted(
        {size, *(token_ends.get(offsets[2 * end - 1], size) for _, end in doc.sentences())}
    )


def _annotate(job: Job, block: _Block) -> tuple[_core.Document, list[tuple[int, int]]]:
    """Also returns the first and last lines of each sentence that the file has no element for."""
    doc, added, count = _core.Document(), [], 0
    for run in block.runs:
        for first, end in itertools.pairwise([0, *_sentence_ends(job, run)]):
            doc.add_sentence(run.forms[first:end], run.glued[first:end])
            if first == 0 and run.document is not None:
                doc.start_document(count, run.document.encode())
            if first == 0 and run.starts_paragraph:
                doc.start_paragraph(count)
            if not run.is_sentence:
                added.append((run.lines[first], run.lines[end - 1]))
            count += 1
    job.engine().annotate(doc)
    return doc, added


def work_on(job: Job, source: Source, passes_through: bool) -> Iterator[Work]:
    columns = [column for column in job.vertical_columns if column != "form"]
    has_documents = bool(re.search(rb"(?im)^\s*<(doc|text|\?xml)\b", source.sample()))

    def convert(block: _Block, turn: Turn) -> Done:
        return Done(turn.format([_annotate(job, block)[0]]))

    def add_columns(block: _Block, turn: Turn) -> Done:
        doc, added = _annotate(job, block)
        lines, rows = block.lines, _core.vertical_rows(doc, columns).decode().split("\n")
        for at, row in zip((at for run in block.runs for at in run.lines), rows, strict=False):
            lines[at] += "\t" * bool(row) + row
        for first, last in added:
            lines[first] = "<s>\n" + lines[first]
            lines[last] += "\n</s>"
        return Done(turn.opening(has_documents) + "".join(line + "\n" for line in lines).encode())

    blocks = _Reader(job, source).blocks()
    return (partial(add_columns if passes_through else convert, block) for block in blocks)

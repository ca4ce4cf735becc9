"""UDPipe's REST protocol."""

from __future__ import annotations

import itertools
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dynfeat import _core
from dynfeat._base.errors import Error, check_choice
from dynfeat._pipeline import Pipeline
from dynfeat._server import pieces
from dynfeat._server.models import Models

_COMPONENTS = {
    "tokenizer": ["tokenize"],
    "tagger": ["upos", "xpos", "feats", "lemma"],
    "parser": ["parse"],
}
_TOKENIZER_OPTIONS = ("presegmented", "ranges", "normalized_spaces")
_OUTPUTS = {
    **{name: name for name in ("conllu", "horizontal", "vertical", "plaintext")},
    "conllu=v2": "conllu",
    "plaintext=normalized_spaces": "lines",
}
_LONGEST_SENTENCE = 1000
_SENTENCES_A_PIECE = 100

# Each with the white space after it, if it is a piece of raw text.
_Pieces = Iterator[tuple[_core.Document, str | None]]


def _tasks(nlp: Pipeline, component: str) -> list[str]:
    return [task for task in _COMPONENTS[component] if task in nlp.tasks]


def list_models(models: Models) -> dict[str, Any]:
    found = {
        name: [component for component in _COMPONENTS if _tasks(nlp, component)]
        for name, nlp in models.by_name.items()
    }
    return {"models": found, "default_model": models.default}


def process(models: Models, fields: Mapping[str, str]) -> Iterator[bytes]:
    if "data" not in fields:
        raise Error("the required argument 'data' is missing")
    name = models.name_for(fields.get("model"))
    nlp, tasks = models.by_name[name], list[str]()
    for component in (x for x in _COMPONENTS if fields.get(x, "none") != "none"):
        if not _tasks(nlp, component):
            raise Error(f"the model {name} has no {component}")
        tasks += _tasks(nlp, component)
    output = (fields.get("output") or "conllu").removesuffix("=")
    output = _OUTPUTS[check_choice("output", output, _OUTPUTS)]
    data, writing = unicodedata.normalize("NFC", fields["data"]), _core.WriteOptions()
    if "tokenize" in tasks:
        options = _tokenizer_options(fields["tokenizer"])
        writing.spaces, writing.ranges = "normalized_spaces" not in options, "ranges" in options
        docs = _tokenized(data, nlp, tasks, "presegmented" in options)
    else:
        given = _read(data, fields.get("input") or "conllu")
        docs = _annotated(given, nlp.engine(tasks) if tasks else None)
    notes = (models.facts[name].get(key) for key in ("credit", "licence"))
    start = {"model": name, "acknowledgements": [*filter(None, notes)], "result": ""}
    opening = json.dumps(start, ensure_ascii=False).encode().removesuffix(b'"}')
    is_new = "tokenize" in tasks and output == "conllu"
    for doc, following in docs:
        writing.following, writing.continues = following or "", following == ""
        result = _core.write(_core.DocumentStream([doc], writing), output)
        if is_new and result:
            result, is_new = b"# newdoc\n" + result, False
        result = opening + json.dumps(result.decode(), ensure_ascii=False)[1:-1].encode()
        writing.move_past(doc)
        yield result
        opening = b""
    yield opening + b'"}'


def _tokenizer_options(given: str) -> set[str]:
    """As in UDPipe, an option counts by being there, whatever its value."""
    names = filter(None, (option.partition("=")[0].strip() for option in given.split(";")))
    return {check_choice("option of the tokenizer", name, _TOKENIZER_OPTIONS) for name in names}


def _check_lengths(lengths: Iterable[int]) -> None:
    if (longest := max(lengths, default=0)) > _LONGEST_SENTENCE:
        raise Error(f"a sentence has {longest} words, and the limit is {_LONGEST_SENTENCE}")


def _tokenized(data: str, nlp: Pipeline, tasks: list[str], presegmented: bool) -> _Pieces:
    if presegmented:
        splitter = nlp.with_options(tasks="tokenize", max_sentence_length=1_000_000)
        for line in (x for x in re.split(r"[\r\n]", data) if len(x) > _LONGEST_SENTENCE):
            _check_lengths([len(splitter(line[: 1 << 18], lines=True))])
    engine = nlp.engine(tasks, lines=presegmented)
    by_line = presegmented or nlp.options["newline"] == "break"
    done, line = 0, -1  # of the last sentence, where the piece's first line is 1
    for doc, following in pieces.annotated(engine, data.encode(), by_line):
        for number, own in enumerate(doc.sentence_lines() if presegmented else ()):
            if own > line + 1:
                doc.start_paragraph(number)
            line = own
        line = 1 if len(doc) else line
        doc.forget_lines()
        done += len(doc.text())
        yield doc, following if done < len(data) else None


def _annotated(docs: list[_core.Document], engine: _core.Pipeline | None) -> _Pieces:
    docs.reverse()
    while docs:
        if engine:
            engine.annotate(docs[-1])
        yield docs.pop(), None


def _read(data: str, format: str) -> list[_core.Document]:
    """All of it, since an error must come before the answer starts."""
    format = check_choice("input", format.partition("=")[0], ("conllu", "horizontal", "vertical"))
    data = data.removeprefix("\ufeff").replace("\r\n", "\n")
    if format == "conllu":
        docs = [_core.Document()]
        try:
            options = _core.ReadOptions("data", 1, False, False, "", False)
            _core.read_conllu(data.encode(), docs[0], options)
        except Error as error:
            raise Error(f"{error}; for raw text, add the argument 'tokenizer'") from None
    else:
        rows = _rows(data, format)
        batches = iter(lambda: [*itertools.islice(rows, _SENTENCES_A_PIECE)], [])
        docs = [*map(_core.Document, batches)]
    _check_lengths(end - first for doc in docs for first, end in doc.sentences())
    return docs


def _rows(data: str, format: str) -> Iterator[list[str]]:
    if format == "horizontal":  # a word's own spaces are no-break ones there
        lines = (line for line in data.split("\n") if line.strip(" \t"))
        return ([x.replace("\u00a0", " ") for x in re.findall(r"[^ \t]+", line)] for line in lines)
    blocks = itertools.groupby(data.split("\n"), lambda line: bool(line.strip()))
    return ([line.split("\t")[0] for line in lines] for has_words, lines in blocks if has_words)

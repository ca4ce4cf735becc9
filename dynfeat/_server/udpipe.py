"""UDPipe's REST protocol."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dynfeat import _core
from dynfeat._errors import Error, check_choice
from dynfeat._pipeline import Pipeline, runtime_of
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


def _tasks(nlp: Pipeline, component: str) -> list[str]:
    return [task for task in _COMPONENTS[component] if task in nlp.tasks]


def list_models(models: Models) -> dict[str, Any]:
    found = {
        name: [component for component in _COMPONENTS if _tasks(nlp, component)]
        for name, nlp in models.by_name.items()
    }
    return {"models": found, "default_model": models.default}


def process(models: Models, fields: Mapping[str, str]) -> dict[str, Any]:
    if "data" not in fields:
        raise Error("the required argument 'data' is missing")
    name = models.name_for(fields.get("model"))
    nlp, tasks = models.by_name[name], list[str]()
    for component in filter(fields.__contains__, _COMPONENTS):
        if not _tasks(nlp, component):
            raise Error(f"the model {name} has no {component}")
        tasks += _tasks(nlp, component)
    output = _OUTPUTS[check_choice("output", fields.get("output") or "conllu", _OUTPUTS)]
    doc, writing = _core.Document(), _core.WriteOptions()
    if "tokenizer" in fields:
        options = _tokenizer_options(fields["tokenizer"])
        writing.spaces, writing.ranges = "normalized_spaces" not in options, "ranges" in options
        engine = runtime_of(nlp).engine(tasks, lines="presegmented" in options)
        engine.annotate_utf8(fields["data"].encode(), doc, False)
    else:
        doc = _read(fields["data"], fields.get("input") or "conllu", nlp)
        if tasks:
            runtime_of(nlp).engine(tasks).annotate(doc)
    result = _core.write([doc], output, writing).decode()
    starts = "# newdoc\n" * ("tokenizer" in fields and output == "conllu" and bool(result))
    notes = (models.facts[name].get(key) for key in ("credit", "licence"))
    return {"model": name, "acknowledgements": [*filter(None, notes)], "result": starts + result}


def _tokenizer_options(given: str) -> set[str]:
    """As in UDPipe, an option counts by being there, whatever its value."""
    names = filter(None, (option.partition("=")[0].strip() for option in given.split(";")))
    return {check_choice("option of the tokenizer", name, _TOKENIZER_OPTIONS) for name in names}


def _read(data: str, format: str, nlp: Pipeline) -> _core.Document:
    check_choice("input", format.partition("=")[0], ("conllu", "horizontal", "vertical"))
    if format.startswith("conllu"):
        doc = _core.Document()
        try:
            _core.read_conllu(
                data.encode(), doc, _core.ReadOptions("data", 1, False, False, "", False)
            )
        except Error as error:
            raise Error(f"{error}; for raw text, add the argument 'tokenizer'") from None
        return doc
    lines = data.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    if format == "horizontal":
        # A word's own spaces are no-break ones there.
        rows = [
            [x.replace("\u00a0", " ") for x in line.replace("\t", " ").split(" ") if x]
            for line in lines
        ]
    else:
        rows = [[]]
        for line in lines:
            rows[-1].append(line.split("\t")[0]) if line.strip() else rows.append([])
    longest = runtime_of(nlp).options["max_sentence_length"]
    return _core.Document(
        row[at : at + longest] for row in rows for at in range(0, len(row), longest)
    )

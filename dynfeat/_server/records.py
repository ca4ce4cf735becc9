"""The JSON route: each text's words, entities and noun chunks, as in a record of JSON Lines."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from dynfeat._columns import RECORD_FIELDS
from dynfeat._errors import Error, check_choice
from dynfeat._names import task_list
from dynfeat._pipeline import runtime_of
from dynfeat._server.models import Models

_OPTIONS = ("tasks", "speed", "newline")
_MOST_TEXTS = 10_000


def annotate(models: Models, given: Mapping[str, Any]) -> bytes:
    for key in given:
        check_choice("field", key[:80], ("text", "texts", "model", *_OPTIONS))
    if ("text" in given) == ("texts" in given):
        raise Error("give either 'text', a string, or 'texts', a list of them")
    texts = given["texts"] if "texts" in given else [given["text"]]
    if not isinstance(texts, list) or len(texts) > _MOST_TEXTS:
        raise Error(f"'texts' must be a list of at most {_MOST_TEXTS} strings")
    name = models.name_for(given.get("model"))
    engine = runtime_of(models.tuned(name, **_options(given))).text_engine(lines=False)
    start = b'{"model":' + json.dumps(name).encode()
    records = (
        [b'{"index":%d}' % i for i in range(len(texts))] if "texts" in given else [start + b"}"]
    )
    encoded = [_utf8(text, number) for number, text in enumerate(texts)]
    lines = engine.annotate_records(records, encoded, [RECORD_FIELDS] * len(texts))
    if "text" in given:
        return lines
    return b'%b,"results":[%b]}\n' % (start, lines[:-1].replace(b"\n", b","))


def _utf8(text: object, number: int) -> bytes:
    if not isinstance(text, str):
        raise Error(f"text {number} is {type(text).__name__}, not a string")
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise Error(f"text {number} holds a lone surrogate, which is not text") from None


def _options(given: Mapping[str, Any]) -> dict[str, str]:
    options = {key: given[key] for key in _OPTIONS if given.get(key) is not None}
    if isinstance(tasks := options.get("tasks"), list) and all(isinstance(x, str) for x in tasks):
        options["tasks"] = ",".join(tasks)
    for key, value in options.items():
        if not isinstance(value, str):
            raise Error(f"'{key}' must be a string")
    return options | (
        {"tasks": ",".join(task_list(options["tasks"]))} if "tasks" in options else {}
    )

"""The page at `/`. It is a plain form, with no script and nothing from elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from itertools import islice

from dynfeat import _core
from dynfeat._base import pages
from dynfeat._base.errors import Error
from dynfeat._base.names import DEFAULT_SPEED, SPEEDS, TASKS
from dynfeat._documents.doc import Doc
from dynfeat._documents.drawing import draw_sentences
from dynfeat._documents.views import Word
from dynfeat._explain import page as explanations
from dynfeat._explain.decisions import decisions
from dynfeat._pipeline import Pipeline
from dynfeat._search.query import Query
from dynfeat._server.models import Models

POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"

_EXAMPLE = "Ana Okafor didn't leave Oslo until the United Nations called her in May."
_REQUEST = "A request in Grew's language, such as: V -[obj]-> O; O [upos=PROPN]"
_MOST_CHARACTERS, _MOST_EXPLAINED, _MOST_MATCHES = 5000, 60, 100
_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "ner")
_STYLE = """
textarea, input { width: 100%; box-sizing: border-box; font: inherit; padding: .5em }
form p { display: flex; flex-wrap: wrap; gap: .6em 1.5em; align-items: center }
select, button { font: inherit; padding: .2em .6em }
.dynfeat { margin: 0; padding: 0 }
"""


def _choice(label: str, name: str, choices: Iterable[str], chosen: str) -> str:
    options = "".join(
        f'<option value="{escape(x)}"{" selected" * (x == chosen)}>{escape(x)}</option>'
        for x in choices
    )
    return f'<label>{label} <select name="{name}">{options}</select></label>'


def render(models: Models, fields: Mapping[str, str]) -> str:
    text, speed = fields.get("text", _EXAMPLE), fields.get("speed", DEFAULT_SPEED)
    name, task = models.name_for(fields.get("model")), fields.get("explain", "upos")
    request = fields.get("request", "")
    nlp = models.tuned(name, speed=speed)
    tasks = [x for x in TASKS[1:] if x in models.facts[name]["tasks"]]
    task = task if task in tasks else next(iter(tasks), "")
    try:
        results = "".join(_results(nlp, text, task, request))
    except Error as error:
        results = f'<p role="alert">{escape(str(error))}</p>'
    body = (
        '<h1>dynfeat</h1><form method="post" action="">'
        # A browser drops the first line break in the element.
        f'<textarea name="text" rows="4" aria-label="Text" dir="auto">\n{escape(text)}</textarea>'
        f'<p><input type="search" name="request" value="{escape(request)}" aria-label="Request" '
        f'placeholder="{escape(_REQUEST)}" maxlength="{_MOST_CHARACTERS}"></p>'
        f"<p>{_choice('Model', 'model', models.by_name, name)}"
        f"{_choice('Speed', 'speed', SPEEDS, speed)}"
        f"{_choice('Explain', 'explain', tasks, task)}<button>Annotate</button></p></form>{results}"
    )
    return pages.document("dynfeat", body, explanations.STYLE + _STYLE)


def _results(nlp: Pipeline, text: str, task: str, request: str) -> Iterator[str]:
    if max(len(text), len(request)) > _MOST_CHARACTERS:
        raise Error(
            f"This page takes up to {_MOST_CHARACTERS:,} characters. Send more to /annotate."
        )
    if not (doc := nlp(text)):
        return
    if request.strip():
        yield f'<h2>Matches</h2><div id="matches">{_matches(nlp, doc, request)}</div>'
    if "ner" in nlp.tasks:
        spans = ((x.start, x.end, x.label) for x in doc.entities)
        yield f'<h2>Entities</h2><div id="entities">{pages.marked(doc.text, spans)}</div>'
    yield f'<h2>Trees</h2><div id="trees">{draw_sentences(doc.sentences)}</div>'
    rows = ([getattr(word, name) for name in _COLUMNS] for word in doc)
    yield f'<h2>Words</h2><div id="words">{pages.table(_COLUMNS, rows)}</div>'
    if task:
        yield from _reasons(nlp, doc, task)


def _matches(nlp: Pipeline, doc: Doc, request: str) -> str:
    try:
        query = Query(request)
        if lacking := [task for task in query.tasks[1:] if task not in nlp.tasks]:
            raise Error(f"the request reads {', '.join(lacking)}, which this model lacks")
        found = list(islice(query.each_match(doc), _MOST_MATCHES + 1))
    except Error as error:
        return f'<p role="alert">{escape(str(error))}</p>'
    shown = []
    for match in found[:_MOST_MATCHES]:
        start, nodes = match.sentence[0].start, defaultdict(list)
        for node, word in match.items():
            if isinstance(word, Word):
                nodes[word.start - start, word.end - start].append(node)
        spans = sorted((*place, " ".join(names)) for place, names in nodes.items())
        shown.append(pages.marked(match.sentence.text, spans))
    more = f"<p>These are the first {_MOST_MATCHES}.</p>" * (len(found) > _MOST_MATCHES)
    return "".join(shown) + more or "<p>There is no match.</p>"


def _reasons(nlp: Pipeline, doc: Doc, task: str) -> Iterator[str]:
    shown = ([word.form for word in x] for x in doc.sentences if x._first < _MOST_EXPLAINED)
    found = islice(
        decisions(nlp, _core.Document(shown), task, _MOST_EXPLAINED), 4 * _MOST_EXPLAINED
    )
    limit = f" These are the first {_MOST_EXPLAINED} words." * (len(doc) > _MOST_EXPLAINED)
    grids = "".join(explanations.grid(x, False) for x in found)
    yield (
        f"<h2>Why each word got its label ({task})</h2><p>Open a word to see what each feature "
        f"added to the labels' scores: blue for, orange against.{limit}</p>"
        f'<div id="reasons" class="dynfeat">{grids}</div>'
    )

"""Reads a user's dictionary of lemmas."""

from __future__ import annotations

from collections.abc import Sequence

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.names import StrPath
from dynfeat._files.source import Source
from dynfeat._training.dataset import Dataset

_COLUMNS = {"form": 0, "word": 0, "token": 0, "upos": 1, "pos": 1, "tag": 1, "lemma": 2}

Entry = tuple[str, str, str]  # form, UPOS and lemma


def gold_entries(dataset: Dataset) -> set[Entry]:
    """The forms are in small letters."""
    scripts, forms, upos = map(dataset.vocabularies.texts, ("lemma", "form", "upos"))
    return {
        (forms[form].lower(), upos[tag], _core.apply_lemma_script(scripts[x], forms[form]))
        for (x, form, tag), gold, _ in dataset.count("lemma", "form", "upos").items()
        if x and gold
    }


def _unquoted(field: str) -> str:
    is_quoted = len(field) > 2 and field[0] == field[-1] == '"'
    return field[1:-1].replace('""', '"') if is_quoted else field


def read_dictionary(
    path: StrPath, encoding: str | None, upos: Sequence[str], dataset: Dataset
) -> list[Entry]:
    """A header may give the columns another order."""
    source, order = Source(path, encoding), None
    entries: list[Entry] = []
    known = {(form, tag, lemma.lower()) for form, tag, lemma in gold_entries(dataset)}
    reversed_lines, agreeing = list[int](), 0
    for number, line in source.lines():
        fields = [_unquoted(field.strip()) for field in line.rstrip().split("\t")]
        if not line.strip() or (line.startswith("#") and len(fields) != 3):
            continue
        if len(fields) != 3 or not all(fields):
            raise Error(
                f"{source.name}:{number}: expected FORM, UPOS and LEMMA with tabs between, "
                f"found {sum(map(bool, fields))} fields"
            )
        if order is None:
            named = [_COLUMNS.get(field.lstrip("# ").lower()) for field in fields]
            order = [named.index(x) for x in range(3)] if {*named} == {0, 1, 2} else [0, 1, 2]
            if {*named} == {0, 1, 2} or named[1] == 1:
                continue
        form, tag, lemma = (fields[at] for at in order)
        if tag in upos:
            entries.append((form, tag, lemma))
        elif tag not in _core.WORD_CLASSES:  # a small treebank may lack one of those
            raise Error(
                f"{source.name}:{number}: {tag!r} is not among the model's UPOS labels; "
                "the columns are FORM, UPOS and LEMMA"
            )
        if form.lower() != lemma.lower():
            agreeing += (form.lower(), tag, lemma.lower()) in known
            reversed_lines += [number] * ((lemma.lower(), tag, form.lower()) in known)
    if len(reversed_lines) > agreeing:
        raise Error(
            f"{source.name}:{reversed_lines[0]}: by the treebank, the lemma comes first here; "
            "the columns are FORM, UPOS and LEMMA"
        )
    if not entries:
        raise Error(f"{source.name}: there are no words")
    return entries

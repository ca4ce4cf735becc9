"""What a lemmatiser has besides its weights: guards, a dictionary, and the known lemmas."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from dynfeat import _core
from dynfeat._errors import Error
from dynfeat._io.source import Source
from dynfeat._names import UNIVERSAL_TAGS, StrPath
from dynfeat._training.dataset import Dataset
from dynfeat._training.sections import Section

_USUAL_SHARE, _MOST_USUAL = 0.004, 24

_COLUMNS = {"form": 0, "word": 0, "token": 0, "upos": 1, "pos": 1, "tag": 1, "lemma": 2}

Entry = tuple[str, str, str]  # form, UPOS and lemma


def guards(dataset: Dataset, scripts: Sequence[str], base: _core.Part | None) -> Section:
    """Gold words say what a script may apply to. A teacher also applies scripts to the wrong words,
    so its own count only where they are common."""
    labels, forms = (dataset.vocabularies.texts(column) for column in ("lemma", "form"))
    seen: dict[str, list[str]] = defaultdict(list)
    rare: dict[str, list[str]] = defaultdict(list)
    for script, form, _, gold, silver in dataset.count("lemma", "form").items():
        (seen if gold or silver >= 10 else rare)[labels[script]].append(forms[form])
    made = [_core.lemma_guards(x, _core.spellings(seen[x] or rare[x])[0]) for x in scripts]
    for number, old in enumerate((base.guards or [""] * len(base.labels)) if base else ()):
        # No guards at all let a script apply to any word.
        made[number] = old and "\t".join(
            sorted({*old.split("\t"), *made[number].split("\t")} - {""})
        )
    return _core.write_guards(made)


def known(
    dataset: Dataset, scripts: Sequence[str], entries: Sequence[Entry], by_xpos: bool
) -> Section:
    """A teacher's lemma counts where it is an edit that gives a word of the data."""
    labels, forms, upos, xpos = map(dataset.vocabularies.texts, ("lemma", "form", "upos", "xpos"))
    lemmas, words = {(lemma, tag) for _, tag, lemma in entries}, set(forms)
    for script, form, tag, gold, silver in dataset.count("lemma", "form", "upos").items():
        lemma = _core.apply_lemma_script(labels[script], forms[form]) if gold or silver > 2 else ""
        if gold or (lemma in words and lemma.lower() != forms[form].lower()):
            lemmas.add((lemma, upos[tag]))
    by_tags: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for script, tag, other, gold, _ in dataset.count("lemma", "upos", "xpos").items():
        by_tags[upos[tag], xpos[other] * by_xpos][labels[script]] += gold
    numbers = {script: number for number, script in enumerate(scripts)}
    usual = [
        (*tags, numbers[script])
        for tags, counts in sorted(by_tags.items())
        for script, count in counts.most_common(_MOST_USUAL)
        if count > max(1, _USUAL_SHARE * counts.total()) and script in numbers
    ]
    return _core.write_known_lemmas(sorted(lemmas), usual)


def _gold_entries(dataset: Dataset) -> set[Entry]:
    """In small letters."""
    scripts, forms, upos = map(dataset.vocabularies.texts, ("lemma", "form", "upos"))
    return {
        (forms[form].lower(), upos[tag], _core.apply_lemma_script(scripts[x], forms[form]).lower())
        for x, form, tag, gold, _ in dataset.count("lemma", "form", "upos").items()
        if gold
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
    known, reversed_lines, agreeing = _gold_entries(dataset), list[int](), 0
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
        elif tag not in UNIVERSAL_TAGS:  # a small treebank may lack one of those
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


def dictionary(dataset: Dataset, entries: Sequence[Entry], base: _core.Part | None) -> list[Entry]:
    """The entries that the gold data does not contradict."""
    scripts, forms, upos = map(dataset.vocabularies.texts, ("lemma", "form", "upos"))
    given: dict[tuple[str, str], set[str]] = defaultdict(set)
    for script, form, tag, gold, _ in dataset.count("lemma", "form", "upos").items():
        if gold:
            lemma = _core.apply_lemma_script(scripts[script], forms[form])
            given[forms[form].lower(), upos[tag]].add(lemma)
    every = [*entries, *((f, u, x) for f, u, x in (base.dictionary() if base else ()))]
    return [entry for entry in every if given[entry[0].lower(), entry[1]] <= {entry[2]}]

"""Searches files and folders from Python."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from dynfeat._base.progress import Progress
from dynfeat._documents.found import Found, found_apart
from dynfeat._documents.triples import Triple
from dynfeat._files.inputs import Input
from dynfeat._search.counts import Counts, check_scores
from dynfeat._search.job import Files, Finder, Search, inputs_of
from dynfeat._search.query import Match, Query


def search(
    query: Query | str,
    files: Files,
    *,
    limit: int | None = None,
    progress: bool = False,
    **reading: Any,
) -> Iterator[Match]:
    """The matches in files or folders, lazily and in order. See docs/search.md.

    An annotated file is searched as it stands, and anything else is annotated by `model`. The other
    keywords are the command's flags: `threads`, `input`, `field`, `id_field`, `encoding`,
    `token_column`, `label_column`, `skip_errors`, and the options of `load`.
    """
    query = query if isinstance(query, Query) else Query(query)
    finder = Finder(Search.of(query.with_keys(()), **reading), "sentences", limit)
    return (Match(query.nodes, found) for found in _found(finder, inputs_of(files), progress))


def triples(
    files: Files, *, limit: int | None = None, progress: bool = False, **reading: Any
) -> Iterator[Triple]:
    """The triples in files or folders, lazily and in order. The keywords are those of `search`."""
    finder = Finder(Search.of(None, **reading), "sentences", limit)
    return (Triple.of(*found) for found in _found(finder, inputs_of(files), progress))


def _found(finder: Finder, inputs: Sequence[Input], progress: bool) -> Iterator[Found]:
    with finder.job.tracked("searching", inputs, Progress(progress)):
        for piece, wanted in finder.run(inputs):
            yield from islice(found_apart(piece), wanted)


def count(
    query: Query | str,
    files: Files,
    *,
    by: str | Iterable[str] = (),
    association: bool = False,
    against: Files | None = None,
    progress: bool = False,
    **reading: Any,
) -> Counts:
    """A Counter of the matches, by a tuple of the keys' values. See docs/search.md.

    The other keywords are those of `search`.
    """
    query = query if isinstance(query, Query) else Query(query)
    keys = [by] if isinstance(by, str) else list(by)
    check_scores(keys, association, against is not None)
    job = Search.of(query.with_keys(keys), **reading)
    reference = None if against is None else inputs_of(against)
    return count_in(job, keys, inputs_of(files), reference, association, Progress(progress))


def count_in(
    job: Search,
    keys: Sequence[str],
    inputs: Sequence[Input],
    reference: Sequence[Input] | None,
    association: bool,
    progress: Progress,
    limit: int | None = None,
) -> Counts:
    """Only a count with no keys can stop at a `limit`."""

    def counted(files: Sequence[Input]) -> Counts:
        finder, counts = Finder(job, "counts", limit), Counts()
        for piece, _ in finder.run(files):
            counts.update(piece.counts(len(keys)))
        if not keys:
            counts[()] = finder.found
        counts.words = finder.words
        return counts

    with job.tracked("counting", [*inputs, *(reference or ())], progress):
        counts = counted(inputs)
        if reference is not None:
            counts.compare(counted(reference))
    if association:
        counts.associate()
    return counts

"""Word tables from unlabelled text, in any language."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.progress import Progress
from dynfeat._base.threads import available_cores, ordered_map, read_ahead
from dynfeat._files.chunks import ChunkReader, Reading
from dynfeat._files.formats import choose_format
from dynfeat._files.source import Source
from dynfeat._training.sections import Section

# Few classes are surer, and many say more.
_CLASSES = {"context": 100, "cluster": 400}
# The words that each pass moves. Common words settle first, and rare ones then join them.
_PASSES = (2000, 2000, 2000, 2000, 10_000, 10_000, 200_000, 10_000, 200_000)
_SAMPLE_BYTES = 100 << 20


def _read_texts(paths: Sequence[str], reading: Reading) -> Iterator[bytes]:
    for path in paths:
        source = Source(path, reading.encoding)
        if (format := choose_format(source)) != "text":
            raise Error(f"{source.name}: --text takes unlabelled text, and this is {format}")
        reader = ChunkReader(source, "text", reading)
        yield from (text for text, _ in read_ahead(map(reader.valid_text, reader.chunks())))


def count_text(
    paths: Sequence[str], known: _core.Vocabularies, reading: Reading, progress: Progress
) -> tuple[_core.TextCounts, list[bytes]]:
    """Also returns an even sample of the text, of bounded size."""
    counts, size, every = _core.TextCounts(known), 0, 1
    sample: list[bytes] = []
    with progress.track("text", unit="bytes") as advance:
        for number, text in enumerate(_read_texts(paths, reading)):
            counts.add(text)
            size += len(text.strip())
            sample += [text] * (number % every == 0)
            if size > every * _SAMPLE_BYTES:
                sample, every = sample[::2], 2 * every
            advance(len(text))
    if not size:
        raise Error(f"{', '.join(paths)}: there is no text")
    return counts, sample


def text_tables(
    counts: _core.TextCounts, names: Collection[str], progress: Progress
) -> dict[str, Section]:
    plain = {
        "abbreviation": counts.abbreviation_table,
        "casing": counts.casing_table,
        "frequency": counts.frequency_table,
    }
    wanted = [name for name in _CLASSES if name in names]
    with progress.track("clustering words", len(wanted) * len(_PASSES) or 1) as advance:

        def cluster(name: str) -> tuple[str, Section]:
            clusters = _core.WordClusters(counts, _CLASSES[name])
            for words in _PASSES:
                clusters.improve(words)
                advance(1)
            return name, clusters.table()

        tables = dict(ordered_map(cluster, wanted, available_cores()))
    return tables | {name: make() for name, make in plain.items() if name in names}

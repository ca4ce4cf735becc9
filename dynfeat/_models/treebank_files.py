"""A treebank's files: from its archive, or from a folder."""

from __future__ import annotations

import logging
import os
import re
import shutil
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dynfeat._errors import Error
from dynfeat._models.catalogue import RELEASE, Treebank
from dynfeat._progress import Progress

DEFAULT_URL = (
    f"https://github.com/UniversalDependencies/UD_{{treebank}}/archive/refs/tags/r{RELEASE}.tar.gz"
)
MOST_BYTES = 2 << 30  # of an archive, and of what is in it

_SPLIT = re.compile(r"(?:\w.*-)?(train|dev|test)(?:-[a-z0-9]+)*\.conllu")
_README = re.compile(r"README(\.md|\.txt)?")


class Files(NamedTuple):
    train: list[Path]
    dev: list[Path]
    test: list[Path]
    contributors: str | None


def in_folder(folder: Path, treebank: Treebank) -> Files:
    """The treebank's own folder, or a whole release that holds it."""
    if not folder.is_dir():
        raise Error(f"{folder}: there is no such folder")
    wanted = f"UD_{treebank.title}"
    inner = (x for depth in ("", "*/") for x in sorted(folder.glob(f"{depth}{wanted}*")))
    folder = next(
        (x for x in inner if re.fullmatch(rf"{wanted}(-.*)?", x.name) and x.is_dir()), folder
    )
    splits: dict[str, list[Path]] = {"train": [], "dev": [], "test": []}
    contributors = None
    for path in sorted(folder.iterdir()):
        if found := _SPLIT.fullmatch(path.name):
            splits[found[1]].append(path)
        elif _README.fullmatch(path.name):
            line = re.search(r"^Contributors:(.+)", path.read_text("utf-8", "replace"), re.M)
            contributors = line[1].strip() if line else None
    if not splits["train"]:
        raise Error(f"{folder}: it has neither a folder {wanted} nor a file *-train.conllu")
    other = re.match(r"([a-z]+_[a-z0-9]+)-ud-", splits["train"][0].name)
    if other and other[1] != treebank.name.replace("-", "_"):
        theirs = other[1].replace("_", "-")
        raise Error(
            f"{folder}: it holds {theirs}, not {treebank.name}; run: dynfeat build {theirs}"
        )
    if (name := folder.resolve().name).startswith("UD_") and not f"{name}-".startswith(
        f"{wanted}-"
    ):
        raise Error(f"{folder}: by its name it holds another treebank than {treebank.title}")
    return Files(**splits, contributors=contributors)


class _Meter:
    """What pooch takes for a progress bar."""

    def __init__(self, advance: Callable[[int], None]) -> None:
        self._advance, self._bytes = advance, 0

    def update(self, count: int) -> None:
        self._bytes += count
        if self._bytes > MOST_BYTES:
            raise Error(f"it is larger than {MOST_BYTES >> 20} MB")
        self._advance(count)

    def reset(self) -> None:
        """Pooch then counts the whole again."""
        self._advance, self._bytes = lambda _: None, 0

    def close(self) -> None:
        pass


def download(treebank: Treebank, work: Path, progress: Progress) -> Files:
    """Keeps the archive in `work`, so that a build that resumes needs no network."""
    import pooch

    url = os.environ.get("DYNFEAT_UD_URL", DEFAULT_URL).replace("{treebank}", treebank.title)
    archive, folder = work / "treebank.tar.gz", work / "treebank"
    pooch.get_logger().setLevel(logging.WARNING)
    if not archive.exists():
        progress.say(f"downloading {url}")
    try:
        with progress.count("downloading", "bytes") as advance:
            fetch = pooch.HTTPDownloader(
                progressbar=_Meter(advance), chunk_size=1 << 16, timeout=60
            )
            pooch.retrieve(url, None, archive.name, work, downloader=fetch)
        _extract(archive, folder)
    except (OSError, ValueError, EOFError, tarfile.TarError, zlib.error) as error:
        shutil.rmtree(folder, ignore_errors=True)
        archive.unlink(missing_ok=True)
        raise Error(f"{url}: {_cause(error, work)}") from None
    return in_folder(folder, treebank)


def _cause(error: Exception, work: Path) -> str:
    import requests

    if isinstance(error, requests.HTTPError):
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut off; try again"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "it cannot be reached; with no network, pass --from FOLDER"
    if isinstance(error, OSError) and error.errno:
        return f"cannot keep it in {work}: {error.strerror}"
    return str(error) if isinstance(error, ValueError) else f"it is no whole tar.gz file ({error})"


def _extract(archive: Path, folder: Path) -> None:
    """Only plain files that lie directly in the top folder, and only by their last names."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    size = 0
    with tarfile.open(archive, "r:gz") as tar:
        for member in tar:
            if (size := size + member.size + tarfile.BLOCKSIZE) > MOST_BYTES:
                raise Error(f"it unpacks to more than {MOST_BYTES >> 20} MB")
            parts = PurePosixPath(member.name).parts
            wanted = len(parts) == 2 and (_SPLIT.fullmatch(parts[1]) or _README.fullmatch(parts[1]))
            if wanted and member.isfile() and (source := tar.extractfile(member)):
                with (folder / parts[1]).open("wb") as file:
                    shutil.copyfileobj(source, file)
        # The checksum is at the very end, and only reading to there checks it.
        tar.fileobj.read(1 << 20)

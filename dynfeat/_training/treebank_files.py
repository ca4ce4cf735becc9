"""A treebank's files: from its archive, or from a folder."""

from __future__ import annotations

import os
import re
import shutil
import tarfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dynfeat._base.errors import Error
from dynfeat._base.progress import Progress
from dynfeat._files.output import whole_file
from dynfeat._models.catalogue import RELEASE, UNKNOWN, Treebank, treebanks

DEFAULT_URL = (
    f"https://github.com/UniversalDependencies/UD_{{treebank}}/archive/refs/tags/r{RELEASE}.tar.gz"
)
DEFAULT_ENTITIES_URL = "https://github.com/UniversalNER/UNER_{treebank}/archive/HEAD.tar.gz"
MOST_BYTES = 2 << 30  # of an archive, and of what is in it

_SPLIT = re.compile(r"(?:\w.*-)?(train|dev|test)(?:-[a-z0-9]+)*\.(conllu|iob2)")
_README = re.compile(r"README(\.md|\.txt)?")


class Splits(NamedTuple):
    train: list[Path]
    dev: list[Path]
    test: list[Path]

    @classmethod
    def among(cls, paths: Iterable[Path], suffix: str) -> Splits:
        named = [(x, found) for x in sorted(paths) if (found := _SPLIT.fullmatch(x.name))]
        return cls(*([x for x, y in named if y.groups() == (z, suffix)] for z in cls._fields))


class Files(NamedTuple):
    trees: Splits
    entities: Splits
    contributors: str | None
    treebank: Treebank  # as far as the folder says which it is


def in_folder(folder: Path, treebank: Treebank) -> Files:
    """The treebank's own folder, or a whole release that holds it."""
    if not folder.is_dir():
        raise Error(f"{folder}: there is no such folder")
    wanted = f"UD_{treebank.title}"
    given = folder
    inner = (x for depth in ("", "*/") for x in sorted(folder.glob(f"{depth}{wanted}*")))
    folder = next(
        (x for x in inner if re.fullmatch(rf"{wanted}(-.*)?", x.name) and x.is_dir()), folder
    )
    trees = Splits.among(folder.iterdir(), "conllu")
    beside = (x for at in (given, folder.resolve().parent) for x in sorted(at.glob("UNER_*")))
    own = rf"UNER_{treebank.title}(-(main|master|HEAD))?"
    places = [folder, *(x for x in beside if re.fullmatch(own, x.name, re.IGNORECASE))]
    found = [Splits.among(place.glob("*"), "iob2") for place in places]
    entities = next((x for x in found if x.train), Splits([], [], []))
    said: dict[str, str] = {}
    for path in sorted(folder.iterdir()):
        if _README.fullmatch(path.name):
            text = path.read_text("utf-8", "replace")
            said = dict(re.findall(r"(?m)^(Contributors|License): *(.*\S)", text))
    if not trees.train:
        raise Error(f"{folder}: it has neither a folder {wanted} nor a file *-train.conllu")
    other = re.match(r"([a-z]+_[a-z0-9]+)-ud-", trees.train[0].name)
    if other and other[1] != treebank.name.replace("-", "_"):
        theirs = other[1].replace("_", "-")
        raise Error(
            f"{folder}: it holds {theirs}, not {treebank.name}; run: dynfeat build {theirs}"
        )
    if (name := folder.resolve().name).startswith("UD_") and not f"{name}-".startswith(
        f"{wanted}-"
    ):
        raise Error(f"{folder}: by its name it holds another treebank than {treebank.title}")
    names = {other[1] if other else "", re.sub(r"^UD_|-(r[\d.]+|master|main|dev)$", "", name)}
    named = (x for x in treebanks() if names & {x.title, x.name, x.name.replace("-", "_")})
    read = next(named, Treebank(treebank.language, UNKNOWN, said.get("License", UNKNOWN)))
    return Files(trees, entities, said.get("Contributors"), read)


def download(treebank: Treebank, work: Path, progress: Progress) -> Files:
    """Keeps the archives in `work`, so that a build that resumes needs no network."""
    url = os.environ.get("DYNFEAT_UD_URL", DEFAULT_URL)
    folder = _unpacked(url.replace("{treebank}", treebank.title), work / "treebank", progress)
    files = in_folder(folder, treebank)._replace(treebank=treebank)
    if not treebank.has_entities:
        return files
    url = os.environ.get("DYNFEAT_UNER_URL", DEFAULT_ENTITIES_URL)
    try:
        folder = _unpacked(url.replace("{treebank}", treebank.title), work / "entities", progress)
    except Error as error:
        progress.say(str(error))
        return files
    return files._replace(entities=Splits.among(folder.iterdir(), "iob2"))


def _unpacked(url: str, folder: Path, progress: Progress) -> Path:
    shown = re.sub(r"^([a-z]+://)?.*@|[?#].*", r"\1", url)  # without a password or a token
    archive = folder.with_suffix(".tar.gz")
    try:
        if not archive.exists():
            progress.say(f"downloading {shown}")
            _fetch(url, archive, progress)
        _extract(archive, folder)
    except (OSError, ValueError, EOFError, tarfile.TarError, zlib.error) as error:
        shutil.rmtree(folder, ignore_errors=True)
        archive.unlink(missing_ok=True)
        raise Error(f"{shown}: {_cause(error, folder.parent)}") from None
    return folder


def _fetch(url: str, archive: Path, progress: Progress) -> None:
    import requests
    import urllib3

    retry = urllib3.Retry(
        connect=0, read=0, other=0, status=4, status_forcelist=(429, 500, 502, 503, 504),
        backoff_factor=0.5, retry_after_max=60, raise_on_status=False,
    )  # fmt: skip
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        reply = session.get(url, stream=True, timeout=60)
        reply.raise_for_status()
        with whole_file(archive) as file, progress.track("downloading", unit="bytes") as advance:
            try:
                for block in reply.iter_content(1 << 16):
                    advance(file.write(block))
                    if file.tell() > MOST_BYTES:
                        raise Error(f"it is larger than {MOST_BYTES >> 20} MB")
            except requests.RequestException:
                raise Error("the download was cut off; try again") from None


def _cause(error: Exception, work: Path) -> str:
    """Never in the library's own words, which quote the URL."""
    import requests

    if isinstance(error, requests.HTTPError):
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.SSLError):
        return "its TLS certificate is not trusted; REQUESTS_CA_BUNDLE can name your authority's"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "it cannot be reached; with no network, pass --from FOLDER"
    if isinstance(error, requests.RequestException):
        return f"it cannot be fetched ({type(error).__name__}); check DYNFEAT_UD_URL"
    if isinstance(error, OSError) and error.errno:
        return f"cannot keep it in {work}: {error.strerror}"
    return str(error) if isinstance(error, Error) else f"it is no whole tar.gz file ({error})"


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

"""The speech in SubRip and WebVTT files."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator

from dynfeat._base.errors import Error

TIMING = r"\s*(\d+:)?\d+:\d+([.,:]\d+)? *--> *\d+:\d"

_NOT_SPEECH = re.compile(
    r"<rt>[^<]*|</?(?:[a-z]+(?:[ .][^<>]*)?|\d[\d:.]+)>|\{\\[^{}]*\}|\[[^\[\]]*\]|[♪♫]"
    r"|\([A-Z][A-Z \n]{3,}\)|^\W*\([^()]*\)\s*$",
    re.MULTILINE | re.ASCII,
)
_TAG_NAME = re.compile(r"</?[A-Za-z]+")
_NEW_SPEAKER = re.compile(
    r"^ *(?:(?:[-–—]|>>+) *)?(?:[A-Z][A-Z .]+: )|^ *(?:[-–—](?!\d)|>>+)", re.M
)


def _cues(lines: Iterable[str], name: str) -> Iterator[list[str]]:
    cue: list[str] | None = None
    is_vtt = in_note = False
    for number, line in enumerate(lines, 1):
        is_vtt = is_vtt or line.startswith("WEBVTT")
        if re.match(TIMING, line):
            if cue and cue[-1].strip().isdigit():  # the next one's number
                cue.pop()
            yield cue or []
            cue, in_note = [], False
        elif is_vtt and (in_note or not line):  # or a style, or the next cue's name
            in_note = True
        elif cue is not None:
            cue.append(line)
        elif line.strip() and not (is_vtt or line.strip().isdigit()):
            raise Error(
                f"{name}:{number}: expected a subtitle's times; for prose, pass --input text"
            )
    yield cue or []


def prose(lines: Iterable[str], name: str) -> Iterator[str]:
    """Sentences run on across cues, until the speaker changes."""
    speaker, last, rolls = "", "", False
    for cue in _cues(lines, name):
        text = _TAG_NAME.sub(lambda tag: tag[0].lower(), "\n".join(cue))
        # Captions with a time for each word show each line again above the next.
        rolls = rolls or bool(re.search(r"<\d+:\d", text))
        for at, piece in enumerate(re.split(r"<v(?:\.\S+)? ([^<>]*)>", text)):
            if at % 2:
                yield "\n\n" * (piece != speaker)
                speaker = piece
                continue
            for line in map(str.strip, html.unescape(_NOT_SPEECH.sub("", piece)).split("\n")):
                if line and not (rolls and line == last):
                    yield _NEW_SPEAKER.sub("\n\n", last := line) + " "

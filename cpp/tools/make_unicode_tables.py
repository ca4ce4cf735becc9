"""Writes text/unicode_tables.hpp from the Unicode Character Database.

    python cpp/tools/make_unicode_tables.py /usr/share/unicode > cpp/include/dynfeat/text/unicode_tables.hpp

The Unicode version is part of the model format, so any other version is refused.
"""  # noqa: E501

import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

VERSION = "15.0.0"
CODE_POINTS = 0x110000
BLOCK = 128

# In the order of the enums and flags in text/unicode.hpp.
KINDS = [
    "other",
    "space",
    "lower",
    "upper",
    "caseless",
    "digit",
    "mark",
    "punctuation",
    "ignorable",
]
BREAKS = [
    "Other",
    "Control",
    "Extend",
    "ZWJ",
    "Regional_Indicator",
    "Prepend",
    "SpacingMark",
    "L",
    "V",
    "T",
    "LV",
    "LVT",
]
PICTOGRAPH, UNSPACED, TERMINAL, CLOSER, UNSTABLE = (1 << bit for bit in range(8, 13))

UNSPACED_SCRIPTS = {"Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"}
KIND_OF_CATEGORY = {
    "Ll": "lower", "Lu": "upper", "Lt": "upper", "Nd": "digit", "Cf": "ignorable",
    "L": "caseless", "M": "mark", "P": "punctuation",
}  # fmt: skip


def ranges(path: Path) -> Iterator[tuple[int, list[str]]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if fields := line.partition("#")[0].strip():
            span, *values = (field.strip() for field in fields.split(";"))
            first, _, last = span.partition("..")
            for point in range(int(first, 16), int(last or first, 16) + 1):
                yield point, values


def having(path: Path, *values: str) -> set[int]:
    return {point for point, found in ranges(path) if found[0] in values}


def properties(ucd: Path, combining: Iterable[int]) -> list[int]:
    words = [0] * CODE_POINTS
    closers = {ord('"'), ord("'")}
    for point, (category,) in ranges(ucd / "extracted/DerivedGeneralCategory.txt"):
        kind = KIND_OF_CATEGORY.get(category) or KIND_OF_CATEGORY.get(category[0], "other")
        words[point] = KINDS.index(kind)
        if category in ("Pe", "Pf", "Pi"):
            closers.add(point)
    # Python's str.split also splits at the four separator controls.
    for point in having(ucd / "PropList.txt", "White_Space") | set(range(0x1C, 0x20)):
        words[point] = KINDS.index("space")
    for point, (name,) in ranges(ucd / "auxiliary/GraphemeBreakProperty.txt"):
        words[point] |= BREAKS.index("Control" if name in ("CR", "LF") else name) << 4
    flags = {
        PICTOGRAPH: having(ucd / "emoji/emoji-data.txt", "Extended_Pictographic"),
        UNSPACED: having(ucd / "Scripts.txt", *UNSPACED_SCRIPTS),
        TERMINAL: having(ucd / "PropList.txt", "Sentence_Terminal") | {0x2026},
        CLOSER: closers,
        UNSTABLE: having(ucd / "DerivedNormalizationProps.txt", "NFC_QC") | set(combining),
    }
    for flag, points in flags.items():
        for point in points:
            words[point] |= flag
    return words


def array(element: str, name: str, items: Iterable[object]) -> str:
    body = " ".join(f"{item}," for item in items).replace(", ", ",\t").replace(" ", "")
    lines = textwrap.wrap(body.replace("\t", " "), 100)
    return "\n".join([f"inline constexpr {element} {name}[] = {{", *lines, "};"])


def rows(table: Iterable[tuple[int, ...]]) -> list[str]:
    return ["{" + ",".join(map(str, row)) + "}" for row in sorted(table)]


def header(ucd: Path) -> str:
    if VERSION not in (ucd / "Scripts.txt").read_text(encoding="utf-8").partition("\n")[0]:
        sys.exit(f"{ucd}: expected Unicode {VERSION}")
    data = dict(ranges(ucd / "UnicodeData.txt"))
    combining = {point: int(row[2]) for point, row in data.items() if row[2] != "0"}
    decompositions = {
        point: [*(int(part, 16) for part in row[4].split()), 0][:2]
        for point, row in data.items()
        if row[4] and not row[4].startswith("<")
    }
    excluded = having(ucd / "DerivedNormalizationProps.txt", "Full_Composition_Exclusion")

    words = properties(ucd, combining)
    distinct = {word: i for i, word in enumerate(sorted(set(words)))}
    blocks: dict[tuple[int, ...], int] = {}
    block_of = [
        blocks.setdefault(tuple(distinct[w] for w in words[start : start + BLOCK]), len(blocks))
        for start in range(0, CODE_POINTS, BLOCK)
    ]
    parts = [
        f"// Made by cpp/tools/make_unicode_tables.py from Unicode {VERSION}. Do not edit.\n"
        "// The data is copyright Unicode, Inc., under the Unicode License.\n"
        "// clang-format off\n#pragma once\n\n#include <cstdint>\n\n"
        "namespace dynfeat::detail::ucd {",
        "struct Pair { char32_t key, value; };\nstruct Triple { char32_t key, second, third; };",
        f"inline constexpr char32_t kBlock = {BLOCK};",
        array("std::uint16_t", "kBlockOf", block_of),
        array("std::uint8_t", "kPropertiesOf", (i for block in blocks for i in block)),
        array("std::uint16_t", "kProperties", distinct),
        array("Pair", "kLower", rows((p, int(r[12], 16)) for p, r in data.items() if r[12])),
        array("Pair", "kUpper", rows((p, int(r[11], 16)) for p, r in data.items() if r[11])),
        array("Pair", "kCombiningClass", rows(combining.items())),
        array("Triple", "kDecompositions", rows((p, *d) for p, d in decompositions.items())),
        array(
            "Triple",
            "kCompositions",
            rows((*d, p) for p, d in decompositions.items() if p not in excluded),
        ),
        "}  // namespace dynfeat::detail::ucd",
    ]
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(header(Path(sys.argv[1])))

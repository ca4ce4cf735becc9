"""Searching files: the command and its Python twins."""

import csv
import io
import json
import math
import os
import re
import subprocess
import unicodedata
from collections import Counter

import pytest
from conftest import RELEASED, TOY_MODEL, cli, command, need_module, output_of, refusal

import dynfeat

TEXT = (
    "Ana gave him a book.  She didn't give Lee\nthe big red car.\n\n"
    "Nobody came. They sent Zoë an old letter, and we gave the dog a big bone.\n"
)
DATIVE = "V -[iobj]-> I"
REQUESTS = [
    DATIVE,
    "V [lemma=give]; V -[iobj]-> I",
    "X [form=/[A-Z].*/] without { X [upos=PROPN] }",
    "X [form=Oslo|Ana]",
    "X [NER]; H -> X with { H [Tense=Past] }",
    "X [lemma=be] without { X -> * }",
    "X [!Number, SpaceAfter=No]; Y [textform=_]",
    "X [upos=VERB] without { X [upos]; meta.sent_id = /.*1/ }",
    'global { text = re".*Oslo.*" }',
]


@pytest.fixture
def book(tmp_path):
    (tmp_path / "book.txt").write_bytes(TEXT.encode())
    return tmp_path / "book.txt"


def rows(*arguments, **options):
    lines = output_of(*arguments, "--output", "jsonl", **options).splitlines()
    return list(map(json.loads, lines))


def described(matches):
    return [
        (x.sent_id, [(w.id, w.form, w.lemma, w.xpos, w.head, w.deprel) for w in x.values() if w.id])
        for x in matches
    ]


@pytest.mark.filterwarnings("ignore:the model never gives")
@pytest.mark.parametrize("model", ["en", "linear", "rules", *RELEASED], ids=os.path.basename)
def test_the_matches_are_those_of_annotating_everything(tmp_path, trained, long_text, model):
    (tmp_path / "rules.tsv").write_text("lemma\tsent\t*\tgive\nentity\tbook\tWORK\n", "utf-8")
    options = {"rules": tmp_path / "rules.tsv"} if model == "rules" else {"path": model}
    nlp = trained.get(model) or dynfeat.load(**options)
    text = TEXT + "\n" + long_text[: 300_000 if model == "en" else 9000]
    (tmp_path / "a.txt").write_text(text, "utf-8")
    doc, found = nlp(text), 0
    for query in map(dynfeat.Query, REQUESTS):
        expected = described(query.matches(doc))
        assert (
            described(dynfeat.search(query, tmp_path / "a.txt", model=nlp, threads=2)) == expected
        )
        assert dynfeat.count(query, tmp_path / "a.txt", model=nlp) == {(): len(expected)}
        found += bool(expected)
    assert found >= 4


def test_only_sentences_that_could_match_are_parsed(nlp):
    query = dynfeat.Query("V [lemma=give]; V -[obj]-> O; O [lemma=car|book|letter]")
    doc = dynfeat.Doc(nlp.engine().filtered_by(query._core).annotate_texts([TEXT], 0)[0])
    assert [x.root is not None for x in doc.sentences] == [True, True, False, True]
    assert [x[0].ner is not None for x in doc.sentences] == [True, True, False, False]


def test_json_lines_have_words_as_annotate_writes_them(book):
    sentences = rows("annotate", book)
    found = rows("search", "R -[root]-> V; V -[iobj]-> I", book)
    assert [(x["document"], x["sent_id"]) for x in found[:2]] == [(None, "1"), (None, "2")]
    for match in found:
        sentence, (anchor, *words) = sentences[int(match["sent_id"]) - 1], match["nodes"].values()
        assert match["text"] == sentence["text"]
        assert words == [sentence["words"][word["id"] - 1] for word in words]
        assert (anchor["id"], anchor["form"], anchor.keys()) == (0, "__0__", words[0].keys())


@pytest.mark.parametrize("name", ["a.conllu", "a.jsonl", "a.conllu.gz"])
def test_an_annotated_file_is_searched_as_it_stands(book, name):
    output_of("annotate", book, "-o", book.with_name(name))
    found, expected = (
        [(x["sent_id"], x["nodes"]["I"]["lemma"]) for x in rows("search", DATIVE, *arguments)]
        for arguments in ([book.with_name(name), "-m", TOY_MODEL], [book])
    )
    assert found == expected != []


def test_records_have_their_own_names_and_offsets(tmp_path):
    texts = {"x": "Hello. We gave Zoë a pen.", "": "Ana gave him a book."}
    lines = "".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in texts.items())
    for given in (lines, output_of("annotate", stdin=lines)):
        found = rows("search", DATIVE, stdin=given)
        assert [x["document"] for x in found] == ["x", "2"]
        for text, word in zip(texts.values(), (x["nodes"]["I"] for x in found), strict=True):
            assert text[word["start"] : word["end"]] == word["form"]


def test_conllu_has_each_matching_sentence_once(book):
    sentences = [x + "\n\n" for x in output_of("annotate", book).split("\n\n")]
    expected = "".join(x for x in sentences if "\tiobj\t" in x)
    assert output_of("search", DATIVE, book, "--output", "conllu") == expected
    assert output_of("search", DATIVE, "--output", "conllu", stdin="".join(sentences)) == expected


def test_the_concordance_is_aligned_and_marks_every_node():
    words = ["漢字", "e\u0301", "\x1b[31m", *["filler"] * 60]
    text = "".join(f"far {' '.join(words[:n])} key {' '.join(words[:n])} end\n" for n in (1, 3, 63))
    request = "K [form=key]; A [form=far]; Z [form=end]"
    lines = output_of("search", request, "--input", "tokens", stdin=text).splitlines()

    def width(text):
        wide = sum(unicodedata.east_asian_width(x) == "W" for x in text)
        return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))

    assert len(lines) == 3
    assert len({width(line.partition("[K:key]")[0]) for line in lines}) == 1
    assert all("[A:far]" in x and "[Z:end]" in x and "\x1b" not in x for x in lines)
    assert max(map(width, lines)) <= 120


@pytest.mark.posix
def test_a_terminal_gets_its_width_and_colour(book):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    env = {**os.environ, "COLUMNS": "50", "NO_COLOR": ""}
    subprocess.run(command("search", "X [form=letter]", book), stdout=theirs, env=env, check=True)
    line = os.read(ours, 1000).decode().rstrip()
    assert "\x1b[1;34m[X:letter]\x1b[0m" in line
    assert len(line) <= 50 + len("\x1b[1;34m\x1b[0m")


@pytest.mark.parametrize(
    "arguments",
    [
        ("search", "X [upos]", "--output", "csv"),
        ("search", "X [upos]", "--by", "X.form", "--output", "csv"),
        ("annotate", "--output", "table"),
        ("triples",),
    ],
)
def test_no_cell_starts_a_formula(arguments):
    words = ["=1+1", "@x", "+a", "-b", '"q",', "\uff1dc"]
    text = "".join(
        f"{i + 1}\t{x}\t{x}\t{'NOUN' if i else 'VERB'}\t_\t_\t{int(i > 0)}\t"
        f"{['root', 'nsubj', 'obj'][min(i, 2)]}\t_\t_\n"
        for i, x in enumerate(words)
    )
    keep = ["--keep", "upos,lemma,parse"] * (arguments[0] == "annotate")
    table = list(csv.reader(io.StringIO(output_of(*arguments, *keep, stdin=text))))
    cells = {cell for row in table for cell in row}
    assert len({len(row) for row in table}) == 1
    assert {"'=1+1", "'@x", '"q",'} <= cells
    assert not any(cell[:1] in [*"=+-@\uff1d"] for cell in cells)


def test_a_table_of_words_as_csv_and_as_parquet(book, nlp):
    parquet = need_module("pyarrow.parquet").parquet
    book.write_bytes(TEXT.encode() + b'= "NA" null')
    doc = nlp(book.read_text("utf-8"))
    assert output_of("annotate", book, "--output", "table").count("\n") == len(doc) + 1
    for _ in range(2):
        output_of("annotate", book.parent, "--output", "table", "-o", book.with_name("a.parquet"))
    found = parquet.read_table(book.with_name("a.parquet")).to_pylist()
    names = ("id", "form", "lemma", "feats", "head", "ner", "start", "end")
    assert [[x[name] for name in names] for x in found] == [
        [getattr(word, name) for name in names] for word in doc
    ]
    assert [found[-1][x] for x in ("document", "sentence", "sent_id")] == [
        "book.txt",
        len(doc.sentences) - 1,
        f"book.txt-{len(doc.sentences)}",
    ]


def test_counts_and_association(book, nlp):
    pairs = Counter((x.parent.lemma, x.lemma) for x in nlp(TEXT) if x.deprel == "amod")
    found = rows(
        "search", "N -[amod]-> A", book, "--by", "N.lemma", "--by", "A.lemma", "--association"
    )
    assert {(x["N.lemma"], x["A.lemma"]): x["count"] for x in found} == pairs
    # Of four pairs, "car" has two, "big" has two, and they share one: no more than chance.
    assert pairs.total() == 4
    scores = {(x["N.lemma"], x["A.lemma"]): (x["log_dice"], x["log_likelihood"]) for x in found}
    assert scores["car", "big"] == (13, 0)
    assert scores["letter", "old"] == (14, pytest.approx(2 * (math.log(4) + 3 * math.log(4 / 3))))
    assert output_of("search", "N -[amod]-> A", book, "--count") == "4\n"
    assert output_of("search", "N -[amod]-> A", book, "--by", "A.lemma", "--limit", 1).split() == [
        *("count", "A.lemma", "2", "big")
    ]


def test_keywords_against_a_reference(tmp_path):
    (tmp_path / "a.txt").write_text("cat cat cat dog")
    (tmp_path / "b.txt").write_text("cat dog dog dog dog dog hen hen")
    counts = dynfeat.count("X [upos]", tmp_path / "a.txt", by="X.form", against=tmp_path / "b.txt")
    assert (counts["hen",], counts.reference["hen",]) == (0, 2)
    assert counts.log_likelihood == {
        ("cat",): pytest.approx(2 * (3 * math.log(9 / 4) + math.log(3 / 8))),
        ("dog",): pytest.approx(-2 * (math.log(1 / 2) + 5 * math.log(5 / 4))),
        ("hen",): pytest.approx(-4 * math.log(3 / 2)),
    }
    flags = ["--by", "X.form", "--against", "b.txt", "--sort", "log_likelihood"]
    found = rows("search", "X [upos]", "a.txt", *flags, cwd=tmp_path)
    assert [(x["X.form"], x["reference"]) for x in found] == [("cat", 1), ("dog", 5), ("hen", 2)]


def test_the_limit_stops_an_endless_input():
    arguments = command("search", "X [form=dog]", "--limit", 3, "--threads", 2)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(arguments, **pipes) as process:
        with pytest.raises(BrokenPipeError):  # noqa: PT012
            for _ in range(2000):
                process.stdin.write(b"A dog barked.\n\n" * 4000)
        assert (process.stdout.read().count(b"\n"), process.wait()) == (3, 0)


def test_more_matches_than_one_piece_holds():
    text, request = " ".join(["w"] * 150) + "\n", "A [upos]; B [upos]"
    found = rows("search", request, "--input", "tokens", "--limit", 30_000, stdin=text * 2)
    pairs = [(a, b) for a in range(1, 151) for b in range(1, 151) if a != b]
    assert [(x["nodes"]["A"]["id"], x["nodes"]["B"]["id"]) for x in found] == (pairs * 2)[:30_000]


def test_a_sentence_over_the_limit_stops_the_search_or_is_skipped():
    arguments = "search", "A [upos]; B []; C []; D []", "--count", "--input", "tokens"
    text = "a b c\n" + "w " * 400 + "\n"
    assert "<stdin>: sentence 2 ('w w" in refusal(*arguments, stdin=text)
    done = cli(*arguments, "--on-error", "skip", stdin=text)
    assert (done.stdout, done.stderr) == ("18\n", "skipped 1 bad record in <stdin>\n")


def test_likely_mistakes_are_pointed_out(book):
    said = cli("search", "V [upos=Verb, Tens=Past]; V -[nsub]-> S", book).stderr
    assert all(f"did you mean {x!r}?" in said for x in ("VERB", "Tense", "nsubj"))
    tags = output_of("annotate", book, "--tasks", "upos")
    assert "no labels of parse" in cli("search", DATIVE, stdin=tags).stderr
    assert "did you mean 'VERB'" in cli("search", "V [upos=VREB]", stdin=tags).stderr
    assert cli("search", DATIVE, book).stderr == ""
    trees = output_of("annotate", book).replace("\tiobj\t", "\tobl:arg\t")
    said = cli("search", "V -[obl:arg]-> I without { V -[nsbj]-> S }", stdin=trees).stderr
    assert "did you mean 'nsubj'" in said
    assert "obl:" not in said
    assert "the comment 'year'" in cli("search", DATIVE, book, "--by", "meta.year").stderr
    assert "Perl's" in cli("search", 'X [form=re"Ana|Lee"]', book).stderr
    assert "the request comes first" in refusal("search", book)
    assert "did you mean V.lemma" in refusal("search", DATIVE, book, "--by", "lemma")
    assert "needs two keys" in refusal("search", DATIVE, book, "--association")


@pytest.mark.parametrize(
    "arguments",
    [
        ("search", "@request", "-o", "out"),
        *(("search", "@request", "-o", f"out.{x}") for x in ("csv", "jsonl", "conllu")),
        *(("search", DATIVE, "--by", "V.form", "-o", f"out.{x}") for x in ("txt", "csv", "jsonl")),
        ("search", DATIVE, "--count", "-o", "out"),
        *(("triples", "-o", f"out.{x}") for x in ("csv", "jsonl")),
    ],
)
def test_only_an_earlier_output_is_replaced(book, arguments):
    (book.parent / "request").write_text(DATIVE, "utf-16")
    for _ in range(2):
        output_of(*arguments, book, cwd=book.parent)
    (book.parent / arguments[-1]).write_text('name,count\n{"count": 3} my [own: notes]\n')
    assert "would be lost" in refusal(*arguments, book, cwd=book.parent)


def test_no_input_of_a_search_is_replaced(book):
    output_of("annotate", book, "-o", treebank := book.with_name("a.conllu"))
    assert "read too" in refusal("search", DATIVE, treebank, "-o", treebank)


def test_conllu_keeps_each_sentence_in_its_document(tmp_path, long_text):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("It rains.\n\n" + long_text[:600_000], "utf-8")
    found = output_of("search", "V -[obj]-> O", tmp_path, "--output", "conllu", "--threads", 2)
    assert re.findall("# newdoc.*", found) == ["# newdoc id = a.txt", "# newdoc id = b.txt"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("gold.conllu", "1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n\n"),
        ("chat.txt", "Ana [10:30] hello\nSee the note [ref: 12] here.\n"),
    ],
)
def test_what_only_looks_like_matches_is_kept(book, name, text):
    (path := book.parent / name).write_text(text)
    assert "would be lost" in refusal("search", DATIVE, book, "-o", path)
    assert path.read_text() == text
    path.unlink()
    for request in ("X []", "global { is_tree }", DATIVE):
        output_of("search", request, book, "-o", path)


def test_a_folder_is_searched_without_its_licence_and_each_file_is_checked(tmp_path):
    text = "Ana gave Lee a book."
    (tmp_path / "a.conllu").write_text(output_of("annotate", stdin=text))
    (tmp_path / "b.conllu").write_text(output_of("annotate", "--tasks", "upos", stdin=text))
    (tmp_path / "LICENSE.txt").write_text(text)
    done = cli("search", "V -[obj]-> O", tmp_path, "--count")
    assert done.stdout == "1\n"
    assert "b.conllu has no labels of parse" in done.stderr

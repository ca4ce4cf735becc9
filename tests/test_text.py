"""Raw text and token lists."""

import json
import unicodedata

import pytest
import reference
import regex
from conftest import output_of
from hypothesis import given
from hypothesis import strategies as st

import dynfeat

PIECES = [
    *" \n\t\u00a0\u2028.,'’\"-_#@1é中\u0301\u200d\u200b\x00👍🏽🇳",
    "\n\n",
    "didn't",
    "The",
    "dog",
    "www.a.b",
    "a@b.cd",
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=40).map("".join)


def labels(doc):
    return [(w.lemma, w.upos, w.xpos, w.feats, w.head, w.deprel, w.ner) for w in doc]


def visible(text):
    return regex.sub(r"\p{Default_Ignorable_Code_Point}", "", "".join(text.split()))


@given(text=texts)
def test_nothing_is_lost_and_each_sentence_is_a_tree(nlp, text):
    doc = nlp(text)
    places = sorted({(word.start, word.end) for word in doc})
    assert doc.text == text
    assert "".join(visible(text[a:b]) for a, b in places) == visible(text)
    assert all(visible(word.form) for word in doc)
    for sentence in doc.sentences:
        assert reference.is_tree([word.head for word in sentence])
    rows = [line.split("\t") for line in doc.to_conllu().splitlines() if line and line[0] != "#"]
    assert all(len(row) == 10 and all(f and f == f.strip() for f in row) for row in rows)
    words = [w for line in doc.to_jsonl().splitlines() for w in json.loads(line)["words"]]
    assert [(w["form"], w["start"], w["end"]) for w in words] == [
        (w.form, w.start, w.end) for w in doc
    ]


@given(text=st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_grapheme_is_split(nlp, text):
    ends = {found.end() for found in regex.finditer(r"\X", text)}
    assert {word.end for word in nlp(text)} <= ends


def test_a_sentence(nlp):
    doc = nlp("Dr. Lee didn't fly to Oslo.")
    assert [w.form for w in doc] == ["Dr.", "Lee", "did", "n't", "fly", "to", "Oslo", "."]
    assert [doc.text[w.start : w.end] for w in doc.words[2:4]] == ["didn't", "didn't"]
    assert [(e.text, e.label, e.start, e.end) for e in doc.entities] == [
        ("Lee", "PER", 4, 7),
        ("Oslo", "LOC", 22, 26),
    ]
    fly = doc.sentences[0][4]
    assert (fly.id, fly.upos, fly.head, fly.parent, doc.words[2].lemma) == (
        5,
        "VERB",
        0,
        None,
        "do",
    )
    assert [w.form for w in fly.children[-2].subtree] == ["to", "Oslo"]
    assert fly.subtree == doc.words
    assert "sentences=1, words=8" in repr(doc)


def test_typing_changes_no_label(nlp, text):
    curly = text.replace("'", "’").replace('"the', "“the").replace('"', "”")
    typed = unicodedata.normalize("NFD", curly).replace(" for ", "\u00a0for\r\n")
    assert labels(nlp(typed)) == labels(nlp(text))
    assert "cafe\u0301" in [word.form for word in nlp(typed)]


@pytest.mark.parametrize(
    "token",
    [
        "https://a.org/x_(y)?q=1&r=é#z",
        "www.example.com/a",
        "first.last+x@mail.example.org",
        "👨‍👩‍👧",
        "🇳🇴",
        "1️⃣",
        "👍🏽",
    ],
)
def test_addresses_and_emoji_are_one_token(nlp, token):
    assert [w.form for w in nlp(f"See ({token}), or {token}.")] == [
        "See",
        "(",
        token,
        ")",
        ",",
        "or",
        token,
        ".",
    ]


def test_blank_lines_end_sentences_and_line_breaks_do_not(nlp):
    assert [len(s) for s in nlp("the dog\n \nthat i\nsaw").sentences] == [2, 3]
    assert [len(s) for s in nlp("It works. It does.\nand so", lines=True).sentences] == [6, 2]


@pytest.mark.parametrize("piece", ["word ", "x", "a.", "a@", "\u0301", "中", "http://", " "])
def test_endless_text_is_split_and_kept(nlp, piece):
    text = piece * 300_000
    doc = nlp.with_options(max_sentence_length=500)(text)
    assert max(map(len, doc.sentences), default=0) <= 500
    assert "".join(doc._core.forms()).replace(" ", "") == text.replace(" ", "")


def test_the_command_equals_one_call_however_it_is_cut(nlp, long_text):
    for text in (long_text, long_text.replace("\n", " "), "é-" * 300_000):
        doc = nlp(text)
        for threads in (1, 3):
            assert output_of("annotate", "--threads", threads, stdin=text) == doc.to_conllu()
        assert output_of("annotate", "--output", "jsonl", stdin=text) == doc.to_jsonl()


def test_pipe_is_lazy_and_ordered(nlp, text):
    texts = [f"{i} {text}" if i % 7 else "" for i in range(600)]
    for threads in (1, 2):
        assert [d.to_conllu() for d in nlp.pipe(texts, threads)] == [
            nlp(t).to_conllu() for t in texts
        ]
        assert next(nlp.pipe(iter(lambda: "Again.", None), threads)).text == "Again."


def test_token_lists(nlp):
    sentences = [["It", "works"], [], ["a\tb", "", "c\nd"]]
    doc = nlp.from_tokens(sentences)
    assert [[w.form for w in s] for s in doc.sentences] == sentences
    assert nlp.tag(sentences)[:2] == [["PRON", "VERB"], []]
    for task in ("xpos", "lemma", "feats", "ner"):
        assert nlp.tag(sentences, task) == [[getattr(w, task) for w in s] for s in doc.sentences]
    assert all(line.count("\t") == 9 for line in doc.to_conllu().splitlines() if line[:1].isdigit())
    assert nlp.tag([]) == []


def test_own_labels_are_kept_and_used(nlp):
    def second_word(tag):
        return nlp.from_tokens(
            [["The", "saw", "."]],
            upos=[[None, tag, "MINE"]],
            xpos=[[None, "VBD" if tag == "VERB" else "NN", None]],
        ).words

    assert [w.upos for w in second_word("VERB")] == ["DET", "VERB", "MINE"]
    assert (second_word("VERB")[1].lemma, second_word("NOUN")[1].lemma) == ("see", "saw")


def test_only_the_asked_tasks_run(nlp):
    word = nlp.with_options(tasks=["upos"])("It works.").words[0]
    assert (word.upos, word.xpos, word.lemma, word.head, word.ner) == (
        "PRON",
        None,
        None,
        None,
        None,
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda nlp: nlp.tag(["It works"]), TypeError, "sentence 0 is str"),
        (lambda nlp: nlp.tag("It works"), TypeError, "list of sentences"),
        (lambda nlp: nlp.from_tokens([["a"], None]), TypeError, "sentence 1 is NoneType"),
        (lambda nlp: nlp.tag([[], ["a", 3]]), TypeError, "token 1 of sentence 1 is int"),
        (lambda nlp: nlp.tag([["\ud800"]]), ValueError, "token 0 of sentence 0 .* surrogate"),
        (lambda nlp: nlp(None), TypeError, "NoneType, not str"),
        (lambda nlp: list(nlp.pipe(["a"] * 1500 + [b"b"], 2)), TypeError, "text 1500 is bytes"),
        (lambda nlp: nlp.pipe("text"), TypeError, "iterable of texts"),
        (lambda nlp: nlp.from_tokens([["a"]], upos=[[]]), ValueError, "1 tokens but 0 upos"),
        (lambda nlp: nlp.with_options(speed="agressive"), ValueError, "did you mean 'aggressive'"),
        (lambda nlp: nlp.with_options(margin=float("nan")), ValueError, "margin"),
    ],
)
def test_mistakes_name_the_item(nlp, call, error, message):
    with pytest.raises(error, match=message):
        call(nlp)


def test_conllu_lines_show_what_the_words_hold(nlp, text):
    doc = nlp(text)
    rows = [line.split("\t") for line in doc.to_conllu().splitlines() if line[:1].isdigit()]
    fields = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel")
    assert [row[:8] for row in rows if "-" not in row[0]] == [
        [str(getattr(word, name) or (0 if name == "head" else "_")) for name in fields]
        for word in doc
    ]


def test_a_token_is_cut_alike_wherever_it_stands(tmp_path):
    """Here the space after the furthest word that a template reads decides."""
    (tmp_path / "templates").write_text("word@0 word@+1 space@+1\n")
    rows = [("ab", "SpaceAfter=No"), ("/", "SpaceAfter=No"), ("cd", "_"), ("ab/", "_"), ("cd", "_")]
    lines = [
        f"{i}\t{form}\t_\tX\t_\t_\t_\t_\t_\t{misc}\n" for i, (form, misc) in enumerate(rows, 1)
    ]
    (tmp_path / "a.conllu").write_text(("".join(lines) + "\n") * 40)
    nlp = dynfeat.train(
        tmp_path / "a.conllu", tasks="tokenize", templates={"tokenize": tmp_path / "templates"}
    )
    assert [word.form for word in nlp("ab/cd " * 1200)] == ["ab", "/", "cd"] * 1200


def test_an_entity_leaves_out_the_rest_of_its_token(nlp):
    doc = nlp("Zoë met Anne's sister in Oslo.")
    assert [(e.text, e.start, e.end) for e in doc.entities][1:] == [
        ("Anne", 8, 12),
        ("Oslo", 25, 29),
    ]
    assert json.loads(doc.to_jsonl())["entities"][1] == {
        "label": "PER",
        "text": "Anne",
        "start": 8,
        "end": 12,
    }


def test_an_unknown_irregular_verb_gets_no_invented_lemma(nlp):
    verbs = {
        "drank": "drink",
        "clung": "cling",
        "sprang": "spring",
        "swam": "swim",
        "stung": "sting",
    }
    for form, lemma in verbs.items():
        assert nlp.tag([["She", form, "at", "once", "."]], "lemma")[0][1] in (form, lemma)


@pytest.mark.parametrize("end", ["-\n", "-\r\n", "- \n  ", "\u00ad\n", "-\n\f", "-\n\n\f"])
def test_a_word_that_is_broken_across_lines_is_one_word(nlp, end):
    text = f"The board ap{end}proved a long-\nterm plan for Ger{end}many."
    doc = nlp(text)
    assert labels(doc) == labels(nlp("The board approved a long-term plan for Germany."))
    assert [w.form for w in doc.words[2:7]] == ["approved", "a", "long", "-", "term"]
    assert text[doc.words[2].start : doc.words[2].end] == f"ap{end}proved"
    assert "# text = The board approved a long- term plan for Germany.\n" in doc.to_conllu()
    assert doc.to_plaintext() == text


@pytest.mark.parametrize("gap", ["\f", "\n\f", "\n\n\f"])
def test_a_page_break_ends_no_sentence(nlp, gap):
    assert len(nlp(f"Most of them said that the{gap}harvest was good.").sentences) == 1


@pytest.mark.parametrize("mark", "\ufeff\u200b\u2060\u200e")
def test_an_invisible_mark_is_no_word(nlp, mark):
    doc = nlp(f"Ana left. {mark}Oslo is big. {mark}\n")
    assert [w.form for w in doc] == ["Ana", "left", ".", "Oslo", "is", "big", "."]

"""Reading annotated files, noun chunks, and the analysis of a model's errors."""

import json
from collections import Counter

import pytest
import toy
from conftest import TOY_MODEL, need_module, output_of

import dynfeat


def test_read_gives_each_document(tmp_path):
    parts = [f"# newdoc id = {n}\n" + toy.treebank(size, n) for n, size in enumerate([3, 900, 2])]
    (tmp_path / "a.conllu").write_text("".join(parts), "utf-8")
    assert [doc.to_conllu() for doc in dynfeat.read(tmp_path / "a.conllu")] == parts
    (tmp_path / "a.bio").write_text("New\tB-LOC\nYork\tI-LOC\nwon\tO\n")
    (doc,) = dynfeat.read(tmp_path / "a.bio")
    assert [(x.text, x.label) for x in doc.entities] == [("New York", "LOC")]
    assert doc.noun_chunks == []


def test_noun_chunks_are_the_toy_grammars_noun_phrases(held_out):
    (doc,) = dynfeat.read(held_out)
    heads = [word for word in doc if word.deprel in ("nsubj", "obj", "obl")]
    expected = [" ".join(w.form for w in x.subtree if w.deprel != "case") for x in heads]
    assert [chunk.text for chunk in doc.noun_chunks] == expected
    assert [chunk.root.start for chunk in doc.noun_chunks] == [word.start for word in heads]


@pytest.mark.parametrize(
    ("words", "chunk"),
    [
        ('the/det "/punct big/amod dog "/punct', 'the " big dog "'),
        ('the/det "/punct big/amod dog now/advmod "/punct', "big dog"),
        ("big/amod )/punct old/amod dog", "old dog"),
        ("a/det (/punct big/amod )/punct dog", "a ( big ) dog"),
        ("dog (/punct Rex/flat now/advmod", "dog"),
        ("and/det ,/punct big/amod dog", "big dog"),
        ("Jo/nmod:poss '/case dog", "Jo ' dog"),
    ],
)
def test_a_chunk_has_no_stray_mark_or_conjunction(tmp_path, words, chunk):
    pairs = [[*x.split("/"), "root"][:2] for x in words.split()]
    root = [form for form, _ in pairs].index("dog") + 1
    tags = {"root": "NOUN", "punct": "PUNCT"}
    (tmp_path / "a.conllu").write_text(
        "".join(
            f"{i}\t{form}\t_\t{'CCONJ' if form == 'and' else tags.get(relation, 'X')}\t_\t_\t"
            f"{root * (i != root)}\t{relation}\t_\t_\n"
            for i, (form, relation) in enumerate(pairs, 1)
        )
    )
    (doc,) = dynfeat.read(tmp_path / "a.conllu")
    assert [" ".join(word.form for word in x.words) for x in doc.noun_chunks] == [chunk]


def test_records_and_tables_have_the_same_spans(nlp):
    text = "Zoë Lee's old dog saw Oslo. It left."
    doc = nlp(text)
    given = json.dumps({"text": text, "entities": "mine"})
    record = json.loads(output_of("annotate", "--input", "jsonl", "--output", "jsonl", stdin=given))
    assert record["entities"] == "mine"
    for name, spans in (("dynfeat_entities", doc.entities), ("noun_chunks", doc.noun_chunks)):
        assert [text[x["start"] : x["end"]] for x in record[name]] == [x.text for x in spans] != []
        words = [record["words"][x["first_word"] : x["end_word"]] for x in record[name]]
        assert [[w["form"] for w in x] for x in words] == [[w.form for w in x.words] for x in spans]
    need_module("pyarrow")
    from dynfeat.arrow import annotate_table

    row, null = annotate_table(nlp, [text, None]).to_pylist()
    assert (row["entities"], row["noun_chunks"]) == (
        record["dynfeat_entities"],
        record["noun_chunks"],
    )
    assert set(null.values()) == {None}


def test_errors_agree_with_a_count(nlp, held_out, tmp_path):
    rows = [line.split("\t") for line in held_out.read_text("utf-8").split("\n")]
    words = [row for row in rows if row[0].isdigit()][:100]  # the report lists 30 confusions
    for one, other in zip(words[::7], words[3::7], strict=False):
        one[4], other[4] = other[4], one[4]
    swapped = tmp_path / "swapped.conllu"
    swapped.write_text("\n".join(map("\t".join, rows)), "utf-8")
    (gold,) = dynfeat.read(swapped)
    tags = nlp.tag([[w.form for w in sentence] for sentence in gold.sentences], "xpos")
    pairs = Counter(zip((w.xpos for w in gold), (x for row in tags for x in row), strict=True))
    errors = dynfeat.evaluate(nlp, swapped, errors=True)["xpos"]["errors"]
    wrong = {pair: count for pair, count in pairs.items() if pair[0] != pair[1]}
    assert {(x["gold"], x["predicted"]): x["count"] for x in errors["confusions"]} == wrong != {}
    for label, scores in errors["labels"].items():
        total = sum(count for pair, count in pairs.items() if pair[0] == label)
        assert scores["recall"] == pytest.approx(100 * pairs[label, label] / max(total, 1))
    assert all(sentence["errors"] for sentence in errors["worst_sentences"])


def test_the_report_keeps_words_as_text(tmp_path):
    (tmp_path / "g.bio").write_text("<script>\tB-<i>\n[bold]x\tO\n")
    flags = ["evaluate", tmp_path / "g.bio", "-m", TOY_MODEL, "--errors"]
    assert "[bold]x" in output_of(*flags)
    output_of(*flags, "--html", tmp_path / "e.html")
    page = (tmp_path / "e.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<i>" not in page


@pytest.mark.parametrize("templates", ["entry|suffix3@0\ntag@-1", "names@0\nprefix9@0 shape@+1"])
def test_a_model_saved_on_a_base_needs_that_base(tmp_path, treebank, text, templates):
    base, top = tmp_path / "base.dyn", tmp_path / "top.dyn"
    (tmp_path / "ner.txt").write_text(templates)
    dynfeat.train(treebank, tasks="tokenize,upos,parse", epochs=1).save(base)
    whole = dynfeat.train(treebank, base=base, tasks="ner", templates={"ner": tmp_path / "ner.txt"})
    whole.save(top, base=base)
    assert top.stat().st_size < base.stat().st_size / 2
    assert dynfeat.load(top)(text).to_conllu() == whole(text).to_conllu()
    base.unlink()
    whole.save(base)
    with pytest.raises(dynfeat.Error, match=r"on top of another base\.dyn"):
        dynfeat.load(top)

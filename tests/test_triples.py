"""Triples from given trees. A word is `form/UPOS/head/relation`, and then any features."""

import json

import pytest
from conftest import output_of

import dynfeat

LEMMAS = {"is": "be", "was": "be", "bought": "buy", "took": "take", "works": "work", "met": "meet"}
REL, NOT, PART = "PronType=Rel", "Polarity=Neg", "VerbForm=Part"
CASES = {
    "Ana/PROPN/2/nsubj took/VERB/0/root over/ADP/2/compound:prt the/DET/5/det firm/NOUN/2/obj "
    "of/ADP/7/case Lee/PROPN/5/nmod": ["Ana|take over|the firm of Lee"],
    "It/PRON/3/nsubj:pass was/AUX/3/aux:pass bought/VERB/0/root by/ADP/5/case "
    "Ana/PROPN/3/obl:agent in/ADP/7/case May/PROPN/3/obl": ["Ana|buy|It", "Ana|buy in|May"],
    "Ana/PROPN/4/nsubj and/CCONJ/3/cc Lee/PROPN/1/conj bought/VERB/0/root tea/NOUN/4/obj "
    "or/CCONJ/7/cc milk/NOUN/5/conj": [
        *("Ana|buy|tea", "Ana|buy|milk", "Lee|buy|tea", "Lee|buy|milk")
    ],
    "Ana/PROPN/2/nsubj works/VERB/0/root for/ADP/4/case Acme/PROPN/2/obl and/CCONJ/6/cc "
    "met/VERB/2/conj Lee/PROPN/6/obj": ["Ana|work for|Acme", "Ana|meet|Lee"],
    "Ana/PROPN/2/nsubj took/VERB/0/root and/CCONJ/4/cc bought/VERB/2/conj it/PRON/2/obj": [
        *("Ana|take|it", "Ana|buy|it")
    ],
    f"A/DET/2/det man/NOUN/0/root who/PRON/4/nsubj/{REL} met/VERB/2/acl:relcl Ana/PROPN/4/obj": [
        "A man|meet|Ana"
    ],
    f"tea/NOUN/0/root which/PRON/4/obj/{REL} Ana/PROPN/4/nsubj bought/VERB/1/acl:relcl": [
        "Ana|buy|tea"
    ],
    "firms/NOUN/0/root Ana/PROPN/3/nsubj works/VERB/1/acl:relcl for/ADP/3/obl": [
        "Ana|work for|firms"
    ],
    f"tea/NOUN/0/root bought/VERB/1/acl/{PART} by/ADP/4/case Ana/PROPN/2/obl:agent": [
        "Ana|buy|tea"
    ],
    f"Ana/PROPN/3/nsubj not/PART/3/advmod/{NOT} want/VERB/0/root buy/VERB/3/xcomp it/PRON/4/obj": [
        "Ana|not buy|it"
    ],
    "Ana/PROPN/2/nsubj ask/VERB/0/root Lee/PROPN/2/iobj buy/VERB/2/xcomp it/PRON/4/obj": [
        "Lee|buy|it"
    ],
    f"Ana/PROPN/5/nsubj is/AUX/5/cop not/PART/5/advmod/{NOT} a/DET/5/det vet/NOUN/0/root": [
        "Ana|not be|a vet"
    ],
    "Ana/PROPN/4/nsubj is/AUX/4/cop in/ADP/4/case Oslo/PROPN/0/root": ["Ana|be in|Oslo"],
    "Ana/PROPN/2/nsubj took/VERB/0/root no/DET/4/det/PronType=Neg tea/NOUN/2/obj": [
        "Ana|not take|tea"
    ],
    f"Ali/PROPN/3/nsubj çayı/NOUN/3/obj içmedi/VERB/0/root/{NOT}": ["Ali|not içmedi|çayı"],
    "Ana/PROPN/4/nsubj is/AUX/4/cop not/PART/4/advmod rich/ADJ/0/root or/CCONJ/6/cc "
    "old/ADJ/4/conj": ["Ana|not be|rich", "Ana|not be|old"],
    "Ana/PROPN/4/nsubj not/PART/4/advmod only/ADV/4/advmod took/VERB/0/root it/PRON/4/obj": [
        "Ana|take|it"
    ],
    "Ana/PROPN/4/nsubj no/ADV/3/advmod longer/ADV/4/advmod took/VERB/0/root it/PRON/4/obj": [
        "Ana|not take|it"
    ],
    "Ana/PROPN/2/nsubj left/VERB/0/root without/SCONJ/4/mark pay/VERB/2/advcl/VerbForm=Ger "
    "it/PRON/4/obj": ["Ana|not pay|it"],
    "Ana/PROPN/4/nsubj not/PART/3/advmod Lee/PROPN/1/conj took/VERB/0/root it/PRON/4/obj": [
        *("Ana|take|it", "Lee|not take|it")
    ],
    f"Ana/PROPN/0/root and/CCONJ/3/cc Lee/PROPN/1/conj who/PRON/5/nsubj/{REL} "
    "met/VERB/1/acl:relcl Bo/PROPN/5/obj": ["Ana|meet|Bo", "Lee|meet|Bo"],
    "day/NOUN/0/root Ana/PROPN/3/nsubj left/VERB/1/acl:relcl": [],
    "Ana/PROPN/2/nsubj promise/VERB/0/root Lee/PROPN/2/iobj buy/VERB/2/xcomp it/PRON/4/obj": [
        "Ana|buy|it"
    ],
    "Ana/PROPN/2/nsubj works/VERB/0/root today/NOUN/2/obl:tmod": [],
}


def conllu(case):
    words = ([*word.split("/"), "_"] for word in case.split())
    return "".join(
        f"{id}\t{form}\t{LEMMAS.get(form, form)}\t{upos}\t_\t{feats}\t{head}\t{relation}\t_\t_\n"
        for id, (form, upos, head, relation, feats, *_) in enumerate(words, 1)
    )


@pytest.mark.parametrize(("case", "expected"), CASES.items(), ids=range(len(CASES)))
def test_triples_of_a_tree(tmp_path, case, expected):
    (tmp_path / "a.conllu").write_text(conllu(case), "utf-8")
    found = next(dynfeat.read(tmp_path)).triples
    shown = [f"{x.subject}|{'not ' * x.negated}{x.predicate.lemma}|{x.object}" for x in found]
    assert shown == expected


def test_the_command_agrees_with_python(tmp_path, nlp, long_text):
    text = "Zoë's firm wasn't bought by Ana Ruiz.\n\n" + long_text[:300_000]
    (tmp_path / "a.txt").write_bytes(text.encode())

    def as_json(triple):
        subject, object = (
            {name: getattr(x, name) for name in ("text", "lemma", "start", "end", "entity")}
            for x in (triple.subject, triple.object)
        )
        return {
            **{"document": "a.txt", "sent_id": f"a.txt-{triple.sent_id}"},
            **{"text": triple.sentence.text, "subject": subject, "object": object},
            "predicate": {"text": triple.predicate.text, "lemma": triple.predicate.lemma},
            "negated": triple.negated,
        }

    expected = nlp(text).triples
    lines = output_of("triples", tmp_path, "--output", "jsonl", "--threads", 2).splitlines()
    assert list(map(json.loads, lines)) == list(map(as_json, expected))
    assert repr(expected[0]) == """Triple('Ana Ruiz', 'bought', "Zoë's firm", negated=True)"""
    assert expected[0].subject.entity == "PER"
    assert list(map(repr, dynfeat.triples(tmp_path, limit=9))) == list(map(repr, expected[:9]))

"""What other languages' treebanks show too seldom, and text for a model with no tokeniser."""

import pytest

import dynfeat


def tokenizer(data, treebank):
    return dynfeat.train(data / treebank, tasks="tokenize")


def divided(doc):
    return [" ".join(word.form for word in sentence) for sentence in doc.sentences]


def test_french_quotation_marks_and_clitics(data):
    nlp = tokenizer(data, "fr_sequoia/train.conllu")
    text = "« Nous partons demain. » Le juge se tait. « Pourquoi rester ? » répond sa sœur."
    assert divided(nlp(text)) == [
        "« Nous partons demain . »",
        "Le juge se tait .",
        "« Pourquoi rester ? » répond sa sœur .",
    ]
    assert divided(nlp("Chantera-t-elle ce soir ?\nVeux-tu un tire-bouchon ?")) == [
        "Chantera -t-elle ce soir ?",
        "Veux -tu un tire-bouchon ?",
    ]


def test_chinese_quotations_and_wrapped_lines(data):
    nlp = tokenizer(data, "zh_gsdsimp/dev.conllu")
    first, second = "老师说\uff1a“今天没有课。”", "学生们都回到了自己的国家。"
    assert [x.text for x in nlp(first + second).sentences] == [first, second]
    text = second * 3
    for width in (7, 10, 11):
        doc = nlp("\n".join(text[at : at + width] for at in range(0, len(text), width)))
        assert divided(doc) == divided(nlp(text))
        assert all(doc.text[x.start : x.end].replace("\n", "") == x.form for x in doc)


def test_a_portuguese_clitic_inside_its_verb(data):
    doc = tokenizer(data, "pt_bosque/train.conllu")("Contar-lhe-ei tudo no fim-de-semana.")
    assert divided(doc) == ["Contarei lhe tudo em o fim-de-semana ."]


def test_turkish_capitals_and_names(data):
    nlp = dynfeat.train(data / "tr_imst/train.conllu", tasks="upos,lemma", epochs=5)
    lemmas = nlp.tag([["Israrlar", "bitti", "."], ["Biz", "Samsun'un", "yolundayız"]], "lemma")
    assert (lemmas[0][0], lemmas[1][1]) == ("\u0131srar", "Samsun")


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            "J. Smith paid 3,50 (twice). It's half-past 9!",
            ["J. Smith paid 3,50 ( twice ) .", "It's half-past 9 !"],
        ),
        ('"Go." He left, e.g. by car.', ['" Go . "', "He left , e.g. by car ."]),
        ("See www.a.org/b, or a.txt. Then stop", ["See www.a.org/b , or a.txt .", "Then stop"]),
        ("« Oui. » Il part.", ["« Oui . »", "Il part ."]),
        ("좋아요. 네", ["좋아요 .", "네"]),
        ("好。走吧", ["好 。", "走 吧"]),
        ("Notes\nAll is well.", ["Notes", "All is well ."]),
        (".", ["."]),
    ],
)
def test_a_model_from_columns_alone_reads_raw_text(text, sentences):
    nlp = dynfeat.train([(["hei", "there"], ["no", "en"])] * 10, epochs=1)
    assert divided(nlp(text)) == sentences

"""Texts, and the words that every tabular output should give for them."""

TEXTS = ["Zoë didn't fly to Oslo. It rained.", None, "", "Ana Ruiz saw the old dogs."]
FIELDS = ("form", "lemma", "upos", "xpos", "feats", "deprel", "ner", "id", "head", "start", "end")


def expected_words(nlp, text):
    if text is None:
        return None
    return [
        {"sentence": number} | {name: getattr(word, name) for name in FIELDS}
        for number, sentence in enumerate(nlp(text).sentences)
        for word in sentence
    ]

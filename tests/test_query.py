"""The request language and its matcher."""

import pickle
import random
import re
from collections import Counter

import pytest
import reference_search
from hypothesis import assume, given
from hypothesis import strategies as st

import dynfeat
from dynfeat import Query

TREE = """# sent_id = a
# genre = news
1\tAna\tAna\tPROPN\t_\tNumber=Sing\t4\tnsubj\t_\tNER=B-PER
2-3\tdidn't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdid\tdo\tAUX\t_\t_\t4\taux\t_\tCase=Gen
3\tn't\tnot\tPART\t_\tExtPos=ADV\t4\tadvmod\t_\t_
4\tsee\tsee\tVERB\t_\t_\t0\troot\t_\t_
5\tit\tit\tPRON\t_\tCase=Acc\t4\tobj\t_\tSpaceAfter=No

"""


def read(folder, text):
    (folder / "a.conllu").write_text(text, "utf-8")
    return next(dynfeat.read(folder / "a.conllu"))


def forms(request, doc):
    return [" ".join(word.form for word in x.values()) for x in Query(request).matches(doc)]


def test_matches_equal_those_of_a_plain_matcher(tmp_path):
    rng, fruitful = random.Random(0), 0
    trees = [reference_search.random_tree(rng, f"s{i}") for i in range(25)]
    doc = read(tmp_path, "".join(tree.conllu() for tree in trees))
    for _ in range(700):
        text, matches = reference_search.random_request(rng)
        query = Query(text)
        found = [(x.sent_id, [x[node].id for node in query.nodes]) for x in query.matches(doc)]
        expected = [
            (tree.id, ids)
            for tree in trees
            for ids in sorted([match[node] for node in query.nodes] for match in matches(tree))
        ]
        assert found == expected, text
        fruitful += bool(found)
    assert fruitful > 150


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("R -[root]-> V", ["__0__ see"]),
        ("X [NER=B-PER]", ["Ana"]),
        ("X [SpaceAfter=No]", ["it"]),
        ("X [Case]", ["it"]),
        ("X [__MISC__Case]", ["did"]),
        ("X [upos]; X.form <> X.textform", ["did", "n't"]),
        ("X [form=n't] without { X [upos=VERB] }", ["n't"]),
        ('X [form=re"Ana|it"]', []),
        (r'X [form=re"Ana\|it"]', ["Ana", "it"]),
        ("X [form=/an/i]", []),
        ("global { genre = news }", [""]),
        ("X [upos=VERB]; meta.genre <> news", []),
        ("\ufeffV\u00a0[upos=VERB]\r\nV -[obj]-> O;;", ["see it"]),
    ],
)
def test_finer_points(tmp_path, text, expected):
    assert forms(text, read(tmp_path, TREE)) == expected


PIECES = ["a", "b", "é", ".", "[ab]", "[^a]", r"\w", r"\d", r"\b", "*", "+", "?", "{2}", "{1,2}"]


@given(
    st.lists(
        st.sampled_from([*PIECES, "|", "(a|b)", "(a*)", "(?!a)", "(?:ab?)", r"\1"]), max_size=6
    ),
    st.booleans(),
)
def test_regular_expressions_equal_pythons(nlp, pieces, ignores_case):
    text, words = "".join(pieces), ["a", "b", "aa", "ab", "bb", "É", "aéb", "a1", "a-b", "abab"]
    assume(not re.search(r"[*+?}]\+", text))
    try:
        expected = [x for x in words if re.fullmatch(text, x, re.IGNORECASE * ignores_case)]
    except re.error:
        return
    doc = nlp.from_tokens([words])
    assert forms(f"X [upos, form=/{text}/{'i' * ignores_case}]", doc) == expected


def test_a_regular_expression_takes_linear_time(nlp):
    assert forms("X [form=/(a*)*(a|aa)*b/]", nlp.from_tokens([["a" * 50_000]])) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1:1: expected a request"),
        ("patern { X [] }", "1:1: no item is named 'patern'; did you mean 'pattern'"),
        ("pattern { X []", "1:15: expected }"),
        ("X [upos=VERB", "1:13: expected a comma or ]"),
        ("X [];\n é [lema=a]", "2:5: a node has no 'lema'; did you mean 'lemma'"),
        ("X [pos=VERB]", "did you mean 'upos'"),
        ("X [deprel=obj]", "did you mean an edge"),
        ("X [Number[psor]=Plur]", "Number__psor"),
        ("X [form=“a”]", "straight double quotes"),
        ("X [form='a']", "straight double quotes"),
        ("X [upos!=VERB]", "expected = or <>"),
        ("Verb []; verb << Verb", "1:10: no node or edge is named 'verb'; did you mean 'Verb'"),
        ("X -[obj]- Y", "1:8: expected ]->"),
        ("X -> Y Y [upos=X]", "1:8: expected ; after the clause"),
        ("X -> Y [upos=X]", "a clause of their own"),
        ("X -> Y; X >< Y", "two edges"),
        ("e: X -> Y; e: Y -> Z", "'e' is taken"),
        ('X [form=re"a\\(b"]', "1:9: in the regular expression, a group is not closed"),
        ('X [form=re"\\w+"]', "not in OCaml's dialect"),
        ("X [form=/*ing/]", "write .*"),
        ("X [form=/(?<=a)b/]", "look-behind"),
        ("X [form=/(a{999}){999}/]", "limit"),
        ('X [form="a]', '1:9: the " here is never closed'),
        ("global { is_projectiv }", "did you mean 'is_projective'"),
        ("pattern { X [] } commands { del_node X }", "rewriting is not supported"),
        ("rule r { pattern { X [] } }", "rewriting is not supported"),
        ("X [lemma=lex.word]", "lexicons are not supported"),
        ("X []; X.lemma = lex.word", "lexicons are not supported"),
        ("X -[E:nsubj]-> Y", "enhanced edges are not supported"),
        ("X -[1=obj, enhanced=yes]-> Y", "enhanced edges are not supported"),
        (";".join(f"N{i} []" for i in range(65)), "over 64 nodes"),
        ("X [form=\ud800]", "1:9: this is not UTF-8"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(dynfeat.Error, match=r"^request:\d+:\d+: ") as caught:
        Query(text)
    assert message in str(caught.value)


def test_a_request_that_explodes_meets_a_limit(nlp):
    with pytest.raises(dynfeat.Error, match=r"sentence 2 \('go go .*limit of ten million steps"):
        Query("A []; B []; C []; D []; E []").matches(nlp.from_tokens([["a"], ["go"] * 300]))


def test_faulty_trees(tmp_path):
    doc = read(tmp_path, TREE.replace("\t0\troot", "\t5\tdep"))
    assert forms("X ->> X global { is_cyclic; is_not_tree }", doc) == ["see", "it"]
    assert len(doc.words[3].subtree) == 5
    assert doc.triples
    with pytest.raises(dynfeat.Error, match=r"sentence a .*word 4 has HEAD 9"):
        forms("X []", read(tmp_path, TREE.replace("\t0\troot", "\t9\tdep")))


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("X.ExtPos/upos", {"PROPN": 1, "AUX": 1, "ADV": 1, "PRON": 1}),
        ("X.Case", {"__undefined__": 3, "Acc": 1}),
        ("e.label", {"nsubj": 1, "aux": 1, "advmod": 1, "obj": 1}),
        ("e.length", {"3": 1, "2": 1, "1": 2}),
        ("delta(V,X)", {"-3": 1, "-2": 1, "-1": 1, "1": 1}),
        ("V#X", {"X << V": 3, "V << X": 1}),
        ("X -> V", {"__none__": 4}),
        ("X <-> V", {"-nsubj": 1, "-aux": 1, "-advmod": 1, "-obj": 1}),
        ("{Y [upos=AUX]; Y << X}", {"No": 2, "Yes": 2}),
        ("meta.genre", {"news": 4}),
    ],
)
def test_keys(tmp_path, key, expected):
    read(tmp_path, TREE)
    counts = dynfeat.count("V [upos]; e: V -> X", tmp_path, by=key)
    assert counts == Counter({(value,): count for value, count in expected.items()})


def test_a_query_pickles_and_says_what_it_reads():
    query = pickle.loads(pickle.dumps(Query("V [lemma=give]; V -> I without { I [NER] }")))
    assert (query.nodes, query.tasks) == (["V", "I"], ["tokenize", "lemma", "parse", "ner"])


# The treebank's own labels, which Grew gave it. These are the definitions of UCxn (Weissweiler et
# al., 2024). The trees have been corrected since, so a few differ.
CONSTRUCTIONS = {
    "Existential-CopPred-ThereExpl": 'C [lemma=be]; C -[re".subj"]-> P; C -> T; T [xpos=EX]',
    "Conditional-UnspecifiedEpistemic-NoInversion": """
        C -[advcl]-> P; P -[mark]-> If; If [lemma=if]; P -[1=nsubj|csubj|expl]-> S
        without { C -[aux]-> M; C -[aux]-> H; M [xpos=MD]; H [lemma=have] }
        without { C [lemma=what] }""",
    "Interrogative-Polar-Indirect": """
        V [xpos=/V.*/]; V -[ccomp|xcomp]-> C; C -[mark]-> If; If [lemma=if]; V << If""",
    "NPN": """
        C [xpos=/N.*/]; N [xpos=/N.*/]; P [upos=ADP]; C < P; P < N; C -> N; C.lemma = N.lemma
        without { X -[case]-> From; From [lemma=from]; From < X } without { * -[fixed]-> C }""",
}


@pytest.mark.parametrize("name", CONSTRUCTIONS)
def test_constructions_agree_with_grews(data, name):
    ours, theirs = (
        {(x.sent_id, x["C"].id) for x in dynfeat.search(text, sorted(data.glob("en_ewt/*.conllu")))}
        for text in (CONSTRUCTIONS[name], f"C [Cxn=/(.*,)?{name}(,.*)?/]")
    )
    assert len(theirs) > 15
    assert len(ours ^ theirs) <= 0.02 * len(theirs)

"""UDPipe's items of MISC and its plain formats, with UDPipe's own library as the reference."""

import re

import pytest
from conftest import need_module, output_of
from hypothesis import given
from hypothesis import strategies as st

PIECES = ["It", "didn't", "Zoë", "go", ".", "a|b", "\\s", " ", "  ", "\t", "\n", "\n\n", "\u00a0"]


def converted(conllu, output):
    need_module("ufal.udpipe")
    from ufal import udpipe

    reader, writer = udpipe.InputFormat.newConlluInputFormat(), udpipe.OutputFormat
    writer, sentence, written = writer.newOutputFormat(output), udpipe.Sentence(), []
    reader.setText(conllu)
    while reader.nextSentence(sentence):
        written.append(writer.writeSentence(sentence))
    return "".join(written) + writer.finishDocument()


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join).filter(str.strip))
def test_udpipe_gets_the_text_back_exactly(nlp, text):
    assert converted(nlp(text).to_conllu(misc="spaces"), "plaintext") == text


def test_a_stream_of_many_chunks_comes_back_exactly(long_text):
    text = " \n" + long_text.replace("\r", "") + "\t\n"
    conllu = output_of("annotate", "--tasks", "tokenize", "--misc", "spaces,ranges", stdin=text)
    assert output_of("annotate", "--tasks", "upos", "--output", "plaintext", stdin=conllu) == text
    tokens = re.findall(r"^[\d-]+\t([^\t]+)\t.*TokenRange=(\d+):(\d+)", conllu, re.MULTILINE)
    assert "".join(text[int(a) : int(b)] for _, a, b in tokens) == "".join(x[0] for x in tokens)
    assert len(tokens) > 100_000


@pytest.mark.parametrize("output", ["horizontal", "vertical"])
def test_words_are_written_as_udpipe_writes_them(nlp, text, output):
    doc = nlp(text)
    expected = converted(doc.to_conllu(), output)
    assert getattr(doc, f"to_{output}")() == expected
    assert output_of("annotate", "--output", output, stdin=text) == expected


def test_plain_text_parts_documents(tmp_path):
    (tmp_path / "a.txt").write_text("One.")
    (tmp_path / "b.jsonl").write_text('{"text": "Two."}\n{"text": "Three."}\n')
    assert output_of("annotate", tmp_path, "--output", "plaintext") == "One.\n\nTwo.\n\nThree."

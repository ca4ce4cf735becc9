"""Vertical files."""

import re

from conftest import cli, output_of, refusal
from test_outputs import parse_xml


def passed(given, *more):
    return output_of("annotate", "--input", "vrt", "--columns", "form,id", *more, stdin=given)


def test_vertical_files_keep_their_structure():
    given = '<text id="a&amp;b">\n<s n="1">\nAT&amp;T\told\n<g/>\n<\n</s>\n'
    given += "<p>\nIt\nworks\n.\nDogs\nbark\n.\n</p>\n</text>\n"
    lines = output_of("annotate", "--input", "vrt", "--columns", "form,lemma,id", stdin=given)
    assert lines.splitlines() == [
        *('<text id="a&amp;b">', '<s n="1">', "AT&amp;T\told\tAT&amp;T\t1", "<g/>"),
        *("<\t_\t&lt;\t2", "</s>", "<p>"),
        *("<s>", "It\t_\tit\t1", "works\t_\twork\t2", ".\t_\t.\t3", "</s>"),
        *("<s>", "Dogs\t_\tdog\t1", "bark\t_\tbark\t2", ".\t_\t.\t3", "</s>", "</p>", "</text>"),
    ]


def test_korps_sentence_is_one_sentence():
    given = '<sentence id="1">\nIt\n<ne type="x">\nOslo\n</ne>\n.\nYes\n</sentence>\n'
    assert passed(given) == (
        '<sentence id="1">\nIt\t1\n<ne type="x">\nOslo\t2\n</ne>\n.\t3\nYes\t4\n</sentence>\n'
    )


def test_markup_of_several_lines_passes_through():
    markup = (
        '<?xml version="1.0"?>\n<text\n  title="a > \nb">\n<!-- one\ntwo\t<s>\n\n-->\n<p><s 12>\n'
    )
    assert passed(markup.replace("<p><s 12>", "<p>\n<s 12>") + "Ana\n</s></p>\n").count("\t1") == 1
    markup = markup.replace(" 12", "")
    assert passed(markup + "Ana\n</s></p>\n") == markup + "Ana\t1\n</s></p>\n"


def test_a_token_may_start_like_a_tag():
    tokens = ["<3\tx\ty", "<unk>\tx\ty", "<a\tx\t<unknown>", "<!--\tx\ty", "<a@b.c>\tx\t-->"]
    written = passed("\n".join(["<s>", *tokens, "</s>"]))
    assert written.splitlines()[1:-1] == [f"{line}\t{i}" for i, line in enumerate(tokens, 1)]


def test_a_wider_row_than_those_written_already_is_refused():
    given = "<s>\na\n</s>\n" * 8000 + "b\tc\n"
    assert "<stdin>:24001: found 2 columns" in refusal("annotate", "--input", "vrt", stdin=given)


def test_documents_paragraphs_and_glue_go_both_ways():
    given = '<doc id="a &quot;1">\n<p>\n<s>\nIt\nworks\n<g/>\n.\n</s>\n</p>\n</doc>\n'
    conllu = passed(given, "--output", "conllu")
    assert re.findall("# .*", conllu) == [
        *('# newdoc id = a "1', "# newpar", "# sent_id = 1", "# text = It works."),
    ]
    assert conllu.count("SpaceAfter=No") == 1
    back = ("annotate", "--output", "vrt", "--columns", "form")
    assert output_of(*back, "--glue", stdin=conllu) == given
    assert (
        output_of(*back, stdin="a < b\n\nc")
        == "<p>\n<s>\na\n&lt;\nb\n</s>\n</p>\n<p>\n<s>\nc\n</s>\n</p>\n"
    )


def test_control_characters_leave_well_formed_xml():
    written = output_of(
        "annotate", "--output", "vrt", "--columns", "form", stdin="nul\0x\x1b\ufffe"
    )
    assert "".join("".join(parse_xml(written).itertext()).split()) == "nul␀x␛\ufffd"


def test_an_unknown_word_is_a_token():
    assert passed("<s>\nAna\n<unk>\n</s>\n") == "<s>\nAna\t1\n<unk>\t2\n</s>\n"


def test_columns_parted_by_spaces_get_a_warning():
    def said(rows):
        return cli("annotate", "--input", "vrt", stdin=rows).stderr

    assert "replace them with tabs" in said("<s>\nAna NP\nleft VBD\n. SENT\n</s>\n")
    assert not said("<s>\nNew York\nsleeps\n.\n</s>\n")

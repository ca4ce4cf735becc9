"""HTML, Markdown and subtitles as input."""

import pytest
from conftest import TOY_MODEL, cli, output_of, refusal

import dynfeat

SENTENCES = ["A heading", "It is unbelievable & true .", "one", "two", "left", "right"]
MARKUP = {
    "html": """<!doctype html><style>p { color: red }</style><h1>A heading</h1>
        <p>It is un<b>believ</b>able
        &amp; <a href="x">true</a>.<script>var hidden = "<p>";</script><!-- hidden -->
        <ul><li>one<li>two</ul><pre>hidden()</pre><table><tr><td>left<td>right</table>""",
    "markdown": """---\ntitle: hidden\n---\n# A heading\nIt is un**believ**able\n&amp; [true](x).
\n- one\n- two\n\n```\nhidden()\n```\n\n| left | right |\n|---|---|\n""",
}


@pytest.mark.parametrize(("markup", "name"), [("html", "a.html"), ("markdown", "a.md")])
def test_only_the_prose_is_read_and_a_block_ends_a_sentence(tmp_path, nlp, markup, name):
    (tmp_path / name).write_text(MARKUP[markup], newline="\r\n")
    assert (
        output_of("annotate", tmp_path / name, "--output", "horizontal").splitlines() == SENTENCES
    )
    assert nlp(MARKUP[markup], input=markup).to_horizontal().splitlines() == SENTENCES


@pytest.mark.parametrize(
    ("markup", "text", "prose"),
    [
        ("markdown", "Use the <select> tag.\n\nMore.", "Use the <select> tag.\n\nMore."),
        ("markdown", "A <svg><text>x</text></svg> b", "A b"),
        ("markdown", "--- \n# ours\ntitle: x\n...\nOne.\n\n---\n\nTwo.", "One.\n\nTwo."),
        ("markdown", "Head\nbody", "Head\nbody"),
        ("html", "<p>a <![foo]> b <![ c ]> d", "a b d"),
        ("markdown", "".join(f"{'  ' * i}- a\n" for i in range(30)) + "\nZ", "a\n\n" * 30 + "Z"),
        ("markdown", "---\nNote: a b.\n\nC d.\n\n---\n\nE.", "Note: a b.\n\nC d.\n\nE."),
        (
            "markdown",
            "In 1932[^1] it ran.[^b]\n\n[^1]: Or.\n[^b]: So.",
            "In 1932 it ran.\n\nOr.\n\nSo.",
        ),
        ("markdown", "A List<String> or <name>.", "A List<String> or <name>."),
        ("markdown", "So $x^2$ grows.\n\n$$\nx\n$$\n\n$5 or $6", "So grows.\n\n$5 or $6"),
        ("markdown", "Set a <title> first.\n\nMore.", "Set a <title> first.\n\nMore."),
        ("html", "In 1820<sup><a href=#n>3</a></sup> it ran.<sup>[1]</sup>", "In 1820 it ran."),
        ("html", "Leeds<sup>4</sup>, 10<sup>6</sup>, 1<sup>st</sup>", "Leeds 4, 10 6, 1st"),
        ("html", "It is <del>10</del><ins>12</ins>.", "It is 12."),
        ("html", "去<ruby>北<rp>(</rp><rt>běi</rt><rp>)</rp></ruby>京。", "去北京。"),
        ("html", "In <st1:place>Oslo</st1:place> or <x-y>Lima</x-y>.", "In Oslo or Lima."),
        ("html", "<div hidden>No.</div><p>Yes.", "Yes."),
        ("html", "<pre>Dear Ana, here it is.</pre>", "Dear Ana, here it is."),
        ("html", "<div><svg><path></div><p>Two", "Two"),
        ("html", "if a<b then stop. " * 3, ("if a<b then stop. " * 3).strip()),
        ("html", "<ruby>a<rt>x</ruby>b<svg><svg></svg>x</svg>c", "abc"),
    ],
)
def test_odd_markup_loses_no_prose(nlp, markup, text, prose):
    assert nlp(text, input=markup).text == prose


@pytest.mark.parametrize(
    ("declared", "codec", "text"),
    [("iso-2022-jp", "iso2022_jp", "東京"), ("latin1", "cp1252", "€é"), ("gb2312", "gbk", "镕")],
)
def test_a_page_is_read_in_its_declared_encoding(tmp_path, declared, codec, text):
    (tmp_path / "a.html").write_bytes(f"<meta charset={declared}><p>{text}".encode(codec))
    assert f"# text = {text}\n" in output_of("annotate", "-m", TOY_MODEL, tmp_path / "a.html")


def test_markup_with_no_prose_is_no_quiet_success():
    done = cli("annotate", "-m", TOY_MODEL, "--input", "markdown", stdin="```\nf()\n```\n")
    assert "no prose; --input text" in done.stderr


def test_a_long_file_reads_as_its_parts_do(nlp):
    parts = [f"Part {i}.\n\n- a [b][c]\n\n  d\n\n```\nx\n\ny\n```\n\n" for i in range(4000)]
    found = nlp.with_options(tasks="tokenize")("".join(parts) + "[c]: /", input="markdown").text
    assert found == "\n\n".join(f"Part {i}.\n\na b\n\nd" for i in range(4000))


def test_nesting_past_the_limit_is_refused(nlp):
    with pytest.raises(dynfeat.Error, match="nested over 49 deep"):
        nlp("".join(f"{'  ' * i}- a\n" for i in range(60)), input="markdown")


SUBTITLES = {
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nWe put the\n\n2\n00:00:02,000 --> 00:00:03,000\n"
    "<i>box</i> there.\n\n3\n00:00:04,000 --> 00:00:05,000\n[door shuts]\n- Where?\n- 42\n",
    "a.vtt": "WEBVTT\n\nNOTE not said\n\nfirst\n00:01.000 --> 00:02.000 align:start\n"
    "<v Ana>We put the\n\n00:02.000 --> 00:03.000\nbox there.\n\n"
    "00:04.000 --> 00:05.000\n<v Lee>Where?\n<v Ana>42\n",
}


@pytest.mark.parametrize("name", SUBTITLES)
def test_subtitles_give_the_speech_alone(tmp_path, name):
    (tmp_path / name).write_text(SUBTITLES[name], "utf-8-sig", newline="\r\n")
    expected = "We put the box there .\nWhere ?\n42\n"
    assert output_of("annotate", tmp_path / name, "--output", "horizontal") == expected
    assert output_of("annotate", "--output", "horizontal", stdin=SUBTITLES[name]) == expected


def test_prose_that_is_named_as_subtitles_is_refused(tmp_path):
    (tmp_path / "a.srt").write_text("Just prose.\n")
    assert "a.srt:1: expected a subtitle's times" in refusal("annotate", tmp_path / "a.srt")

import json
import math
from collections import Counter

import pytest
from conftest import RELEASED, need_module, need_program, output_of

import dynfeat

HOSTILE = 'She saw "<script>document.title=1</script>" & [bold]left[/bold] <img src=x>.'


@pytest.mark.parametrize("task", ["upos", "feats", "parse", "ner"])
def test_a_linear_explanation_adds_up_to_the_answer(trained, text, task):
    for decision in dynfeat.explain(trained["linear"], text, task).decisions:
        totals = Counter()
        for step in decision.steps:
            totals.update(step.added)
        assert totals[decision.label] == pytest.approx(max(totals.values(), default=0), abs=1e-4)


@pytest.mark.parametrize("task", ["upos", "feats", "lemma", "parse", "ner"])
@pytest.mark.parametrize("name", ["rectified", "linear", "older"])
def test_an_explanation_agrees_with_the_answer_and_its_confidence(trained, text, task, name):
    nlp = trained.get(name) or dynfeat.load(RELEASED[-1])
    found = dynfeat.explain(nlp, text, task)
    read, leads = [0] * len(found.doc), [math.inf] * len(found.doc)
    for decision in (decision for decision in found.decisions if decision.steps):
        # A rectified parser's relation is read from the rows of its move.
        read[decision.word] += len(decision.steps) * (
            name != "rectified" or decision.part != "relations"
        )
        leads[decision.word] = min(leads[decision.word], decision.steps[-1].lead)
    sure = [word.confidence[task] for word in nlp.with_options(confidence=True)(text)]
    assert read == [x.templates for x in sure]
    assert leads == pytest.approx([x.lead for x in sure])
    if task == "upos":
        assert [x.label for x in found.decisions] == [word.upos for word in found.doc]


def test_the_terminal_shows_text_as_text():
    shown = output_of("explain", "[/bold]x \x1b", "--margin", "0")
    assert "stopped after" in shown
    assert "\x1b" not in shown


def test_the_page_in_chromium(tmp_path, nlp):
    need_module("playwright")
    from playwright.sync_api import sync_playwright

    output_of("explain", HOSTILE, "--task", "parse", "--html", tmp_path / "page.html")
    expected = dynfeat.explain(nlp, HOSTILE, "parse")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need_program("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        assert len(requests) == 1
        assert page.locator("script, img").count() == 0
        assert page.locator("svg path").count() == len(expected.doc)
        assert page.locator("summary b").all_text_contents() == [d.form for d in expected.decisions]
        grid = page.locator("details[open]").first
        row = grid.locator("tbody tr").first.element_handle()
        assert row.is_visible()
        grid.locator("summary").click()
        assert not row.is_visible()


def test_a_doc_draws_itself_safely(nlp):
    drawn = nlp.from_tokens([["<b>", "works"]])._repr_html_()
    assert "<svg" in drawn
    assert "&lt;b&gt;" in drawn
    assert "<b>" not in drawn


def test_the_curve(tmp_path, held_out):
    need_module("matplotlib")
    points = json.loads(
        output_of("curve", held_out, "--tasks", "upos", "--json", "--plot", tmp_path / "c.png")
    )["upos"]
    templates = [point["templates"] for point in points if point["margin"] is not None]
    assert templates == sorted(templates)
    assert templates[0] < templates[-1] <= points[-1]["templates"]
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    assert "very-aggressive" in output_of("curve", held_out)

"""`dynfeat serve`, as a process on a loopback port of its own."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import TOY_MODEL, command, need_module, need_program, refusal

import dynfeat

need_module("uvicorn")

TEXT = "Ana Ruiz didn't fly to Oslo.  She stayed.\n"
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
HOSTILE = '</textarea><script>document.title="x"</script> <img src=x> &amp; "Zoë" met Ana.'


@contextlib.contextmanager
def serving(*flags):
    arguments = command("serve", "--port", 0, *flags)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("serving on http://127.0.0.1:"), line
            yield line.split()[-1]
        finally:
            process.send_signal(signal.SIGTERM)
        # On Windows, that signal cannot be caught.
        assert (process.wait(30), process.stderr.read()) == (int(os.name == "nt"), "")


@pytest.fixture(scope="module")
def url():
    with serving("-m", "en", "-m", TOY_MODEL, "--max-bytes", 100_000) as address:
        yield address


def ask(url, body=None, kind=JSON, **headers):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    request = urllib.request.Request(url, data, {"content-type": kind, **headers})
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.read().decode(), reply.headers


def process(url, **fields):
    status, text, _ = ask(url + "/process", urllib.parse.urlencode(fields).encode(), FORM)
    assert status == 200, text
    return json.loads(text)


def labels(conllu, column):
    return [line.split("\t")[column] for line in conllu.splitlines() if line[:1].isdigit()]


def test_health_and_models(url):
    assert json.loads(ask(url + "/health")[1])["status"] == "ok"
    every = ["tokenizer", "tagger", "parser"]
    assert json.loads(ask(url + "/models")[1]) == {
        "models": {"en": every, "format-1": every},
        "default_model": "en",
    }


def test_json_agrees_with_python(url, nlp):
    doc, found = nlp(TEXT), json.loads(ask(url + "/annotate", {"text": TEXT})[1])
    assert [(w["form"], w["head"]) for w in found["words"]] == [(w.form, w.head) for w in doc]
    assert [x["text"] for x in found["entities"]] == [x.text for x in doc.entities] != []
    assert [x["text"] for x in found["noun_chunks"]] == [x.text for x in doc.noun_chunks]
    many = json.loads(ask(url + "/annotate", {"texts": ["", TEXT], "tasks": ["upos"]})[1])
    assert [[w["upos"] for w in x["words"]] for x in many["results"]] == [[], [w.upos for w in doc]]


def test_each_component_is_switched_on_by_being_there(url, nlp):
    tokens = process(url, data=TEXT, tokenizer="")["result"]
    assert set(labels(tokens, 3)) == {"_"}
    tagged = process(url, data=tokens, tagger="")["result"]
    assert set(labels(tagged, 6)) == {"_"}
    parsed = process(url, data=tagged, parser="")["result"]
    at_once = process(url, data=TEXT, tokenizer="", tagger="", parser="")
    assert at_once["result"] == parsed
    assert at_once["acknowledgements"]
    for column in range(8):
        assert labels(parsed, column) == labels(nlp(TEXT).to_conllu(), column)


def test_the_tokenizers_options_and_the_formats(url):
    def result(data=TEXT, **fields):
        return process(url, data=data, **fields)["result"]

    assert result(result(tokenizer=""), output="plaintext") == TEXT
    assert "SpacesAfter" not in result(tokenizer="normalized_spaces")
    assert "TokenRange=4:8" in result(tokenizer="ranges;normalized_spaces")
    assert result("A. B\nc", tokenizer="presegmented", output="horizontal").count("\n") == 2
    assert result("a b\u00a0c\nd\n", input="horizontal", output="vertical") == "a\nb c\n\nd\n\n"
    assert result("a\nb c\n\nd", input="vertical", output="horizontal") == "a b\u00a0c\nd\n"


def test_get_multipart_and_a_models_prefix(url):
    expected = process(url, data="Zoë saw it.", tokenizer="", tagger="", model="form")
    assert expected["model"] == "format-1"
    fields = {"data": "Zoë saw it.", "tokenizer": "", "tagger": "", "model": "form"}
    assert json.loads(ask(f"{url}/process?{urllib.parse.urlencode(fields)}")[1]) == expected
    parts = (
        f'--X\r\nContent-Disposition: form-data; name="{key}"; filename="f"\r\n\r\n{value}\r\n'
        for key, value in fields.items()
    )
    body = ("".join(parts) + "--X--\r\n").encode()
    assert json.loads(ask(url + "/process", body, "multipart/form-data; boundary=X")[1]) == expected


NESTED = b"".join(
    b"--%d\r\nContent-Type: multipart/mixed; boundary=%d\r\n\r\n" % (i, i + 1) for i in range(1200)
)
BAD = [
    ("/process", b"tokenizer=", FORM, 400, "'data' is missing"),
    ("/process", b"data=Plain+text.&tagger=", FORM, 400, "add the argument 'tokenizer'"),
    ("/process", b"data=x&tokenizer=range", FORM, 400, "ranges"),
    ("/process", b"data=x&model=nope", FORM, 400, "the models are en, format-1"),
    ("/process", b"data=%FF&tokenizer=", FORM, 400, "not UTF-8"),
    ("/process", b"--X\r\nbroken", "multipart/form-data; boundary=X", 400, "malformed"),
    ("/process", NESTED, "multipart/form-data; boundary=0", 400, "multipart"),
    ("/process", b"input=horizontal&data=" + b"a+" * 1001, FORM, 400, "limit is 1000"),
    ("/process", b"tokenizer=presegmented&data=" + b"a+" * 1001, FORM, 400, "limit is 1000"),
    ("/annotate", {"tokens": ["a"]}, JSON, 400, "a list of sentences"),
    ("/process", b"{}", JSON, 415, "multipart/form-data"),
    ("/annotate", b"text=x", FORM, 415, JSON),
    ("/annotate", b"{", JSON, 400, "not JSON"),
    ("/annotate", b"[" * 50_000, JSON, 400, "not JSON"),
    ("/annotate", {"txt": "x"}, JSON, 400, "text"),
    ("/annotate", {"texts": ["x", 1]}, JSON, 400, "text 1 is int"),
    ("/annotate", {"text": "\ud800"}, JSON, 400, "surrogate"),
    ("/annotate", {"text": "x", "speed": "fast"}, JSON, 400, "speed"),
    ("/search", {"text": "x"}, JSON, 400, "'request'"),
    ("/search", {"request": "X [lema=a]", "text": "x"}, JSON, 400, "request:1:4"),
    ("/search", {"request": "X []", "text": "x", "by": "X.form"}, JSON, 400, "a list"),
    ("/search", {"request": "A[];B[];C[];D[]", "text": "a " * 300}, JSON, 400, "limit"),
    ("/annotate", {"text": "x" * 100_000}, JSON, 413, "100000 bytes"),
]


@pytest.mark.parametrize(("route", "body", "kind", "status", "cause"), BAD, ids=range(len(BAD)))
def test_a_bad_request_gets_its_cause_in_plain_text(url, route, body, kind, status, cause):
    found, text, headers = ask(url + route, body, kind)
    assert (found, headers.get_content_type()) == (status, "text/plain")
    assert cause in text


def test_bad_requests_cost_no_good_one(url, nlp):
    def turn(number):
        route, *request = BAD[number % (len(BAD) - 1)][:3]
        ask(url + route, *request)
        text = f"It has {number} parts. " * (1 + number % 2 * 600)
        words = json.loads(ask(url + "/annotate", {"text": text})[1])["words"]
        return [w["form"] for w in words] == [w.form for w in nlp(text)]

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(turn, range(42)))


def test_other_origins_need_the_flag(url):
    def allowed(address):
        status, _, headers = ask(address + "/models", origin="http://a.test")
        return status, headers["access-control-allow-origin"]

    assert allowed(url) == (403, None)
    with serving("--cors", "-m", TOY_MODEL) as other:
        assert allowed(other) == (200, "*")


def test_a_port_in_use_is_one_line(url):
    assert "cannot listen" in refusal("serve", "--port", url.rpartition(":")[2])


def test_the_page_in_chromium(url):
    need_module("playwright")
    from playwright.sync_api import sync_playwright

    doc = dynfeat.load(speed="aggressive")(HOSTILE)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need_program("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        page.get_by_role("textbox").fill(HOSTILE)
        page.locator("select[name=speed]").select_option("aggressive")
        with page.expect_navigation():
            page.get_by_role("button").click()
        assert page.get_by_role("textbox").input_value() == HOSTILE
        assert page.locator("select[name=speed]").input_value() == "aggressive"
        assert page.locator("script, img").count() == 0
        assert page.locator("#words td:nth-child(2)").all_text_contents() == [w.form for w in doc]
        assert page.locator("#entities mark").count() == len(doc.entities)
        assert page.locator("#trees svg path").count() == len(doc)
        assert page.locator("#reasons details").count() == len(doc)
        assert all(request.startswith(url) for request in requests)


def test_a_languages_code_finds_no_other_language():
    from dynfeat._server.models import Models

    models = Models({"et": TOY_MODEL})
    models.facts["et"] = {"treebank": "Estonian-EDT"}
    assert models.name_for("estonian-edt-ud-2.5-191206") == "et"
    with pytest.raises(dynfeat.Error, match="there is no model 'es'"):
        models.name_for("es")
    models = Models({"de": TOY_MODEL, "en": "en"})
    assert [models.name_for(x) for x in ("eng", "en_ewt", "english")] == ["en"] * 3


def test_a_foreign_host_or_form_is_refused(url):
    assert ask(url + "/health", host="a.test")[0] == 403
    assert ask(url + "/health", host="localhost:1")[0] == 200
    assert ask(url + "/", b"text=Hi", FORM, origin="null")[0] == 403
    assert ask(url + "/?text=Hi", **{"sec-fetch-site": "cross-site"})[0] == 403
    assert ask(url + "/", b"text=Hi", FORM, origin=url)[0] == 200
    with serving("--allow-host", "a.test", "-m", TOY_MODEL) as other:
        assert [ask(other + "/health", host=x)[0] for x in ("a.test:80", "b.test")] == [200, 403]


def test_udpipes_finer_points(url):
    def result(data, **fields):
        return process(url, data=data, **fields)["result"]

    assert labels(result("a b\n", input="horizontal="), 1) == ["a", "b"]
    assert labels(result("a", tokenizer="", tagger="none"), 3) == ["_"]
    assert result("a\nb\n\nc\n", tokenizer="presegmented").count("# newpar") == 2
    assert labels(result("cafe\u0301", tokenizer=""), 1) == ["café"]


def test_tokens_may_be_given(url, nlp):
    sentences = [["Ana", "saw", "New York"], ["It", "works"]] * 70
    found = json.loads(ask(url + "/annotate", {"tokens": sentences})[1])["words"]
    expected = [(w.form, w.upos, w.head, w.start) for w in nlp.from_tokens(sentences)]
    assert [(w["form"], w["upos"], w["head"], w["start"]) for w in found] == expected


def test_a_long_text_is_answered_in_pieces_as_if_whole(url, nlp, long_text):
    text = long_text[:75_000]
    doc, found = nlp(text), json.loads(ask(url + "/annotate", {"text": text})[1])
    assert [(w["head"], w["start"]) for w in found["words"]] == [(w.head, w.start) for w in doc]
    assert [found["words"][x["first_word"]]["start"] for x in found["entities"]] == [
        x.start for x in doc.entities
    ]
    assert process(url, data=text, tokenizer="", output="plaintext")["result"] == text


def test_stalled_clients_are_dropped_and_the_stop_is_quiet():
    with contextlib.ExitStack() as stack, serving("-m", TOY_MODEL) as address:

        def stall(start):
            port = int(address.rpartition(":")[2])
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), 60))
            client.sendall(start)
            return client

        starts = [b"", b"POST / HT", b"POST /annotate HTTP/1.1\r\nContent-Length: 9\r\n\r\n{"]
        for client in [*map(stall, starts)]:
            with contextlib.suppress(ConnectionResetError):
                assert client.recv(1) == b""
        for start in starts * 30:
            stall(start)
        assert ask(address + "/health")[0] == 200


def test_search(url):
    texts = ["Ana saw Oslo.", "", "Hi. Lee met Ana and saw Rome."]
    given = {"request": "V -[obj]-> O", "texts": texts}
    found = json.loads(ask(url + "/search", given | {"limit": 2})[1])
    places = [(x["document"], x["nodes"]["O"]["start"]) for x in found["matches"]]
    assert (places, found["more"]) == ([("0", 8), ("2", 12)], True)
    found = json.loads(ask(url + "/search", given | {"by": ["V.lemma"]})[1])
    assert found["counts"] == [{"V.lemma": "see", "count": 2}, {"V.lemma": "meet", "count": 1}]


def test_a_request_on_the_page(url):
    need_module("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need_program("chromium")).new_page()
        page.goto(url)

        def submit(request):
            page.get_by_role("searchbox").fill(request)
            with page.expect_navigation():
                page.get_by_role("searchbox").press("Enter")
            assert page.get_by_role("searchbox").input_value() == request
            assert page.locator("script, img").count() == 0

        page.get_by_role("textbox").fill("It rained. Lee met Ana. " + HOSTILE)
        submit('V -[nsubj]-> S; S [form="Lee"]')
        assert page.locator("#matches mark").all_text_contents() == ["LeeS", "metV"]
        submit('V [] "><img src=x>')
        assert "request:1:6: expected" in page.get_by_role("alert").text_content()
        assert page.locator("#words").count() == 1

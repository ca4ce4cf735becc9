"""Models by name. Archives come from a loopback server of the tests' own."""

import functools
import http.server
import io
import json
import pickle
import re
import ssl
import subprocess
import tarfile
import threading

import pytest
import toy
from conftest import TOY_MODEL, cli, command, need_module, need_program, output_of, refusal, run

import dynfeat
from dynfeat._training import treebank_files

QUICK = ["--set", "epochs=2"]


def files_of(code, dev=True):
    return {
        f"{code}-ud-train-a.conllu": toy.treebank(60, 1),
        f"{code}-ud-train-b-1.conllu": toy.treebank(40, 2),
        **({f"{code}-ud-dev.conllu": toy.treebank(20, 3)} if dev else {}),
        f"{code}-ud-test.conllu": toy.treebank(20, 4),
        f"not-to-release/{code}-ud-train.conllu": "This is no treebank.",
        "README.md": "Contributors: The Toy Grammar\n",
    }


def without_entities(code):
    return {
        name: re.sub(r"NER=[\w-]+", "_", x).replace("\t_|", "\t").replace("|_", "")
        for name, x in files_of(code).items()
    }


def entities_of(code):
    return {f"{code}-ud-{split}.iob2": toy.columns(80) for split in ("train", "dev", "test")}


def archive(title, files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"UD_{title}-r2.17/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return out.getvalue()


class Archives(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.asked.append(self.path)
        if "Italian" in self.path and self.server.asked.count(self.path) < 3:
            self.send_error((429, 503)[self.server.asked.count(self.path) - 1])
        else:
            super().do_GET()

    def copyfile(self, source, destination):
        destination.write(source.read(100 if "Danish" in self.path else None))


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archives")
    german = archive("German-GSD", files_of("de_gsd"))
    for title, content in {
        "German-GSD": german,
        "Turkish-IMST": archive("Turkish-IMST", files_of("tr_imst", dev=False)),
        "Italian-ISDT": archive("Italian-ISDT", files_of("it_isdt")),
        "Danish-DDT": german,
        "Slovak-SNK": archive("Slovak-SNK", without_entities("sk_snk")),
        "Serbian-SET": archive("Serbian-SET", without_entities("sr_set")),
        "UNER_Slovak-SNK": archive("Slovak-SNK", entities_of("sk_snk")),
        "French-GSD": german[:-200],
        "Vietnamese-VTB": b"<html>Sign in</html>",
    }.items():
        (folder / title).write_bytes(content)
    handler = functools.partial(Archives, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{{treebank}}"
        server.shutdown()


@pytest.fixture(autouse=True)
def home(tmp_path, host, monkeypatch):
    monkeypatch.setenv("DYNFEAT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DYNFEAT_UD_URL", host)
    monkeypatch.setenv("DYNFEAT_UNER_URL", host.replace("{treebank}", "UNER_{treebank}"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "home"


def left_in(home):
    return sorted(x.name for x in home.rglob("*") if x.is_file() and x.suffix != ".lock")


def test_a_built_model_is_known_by_its_names(home):
    assert "run: dynfeat build de" in refusal("annotate", "-m", "de")
    done = cli("build", "de", *QUICK)
    assert done.returncode == 0, done.stderr
    assert "CC BY-SA 4.0" in done.stderr.splitlines()[0]
    assert "LAS" in done.stdout
    assert left_in(home) == ["de-gsd.dyn"]
    nlp = pickle.loads(pickle.dumps(dynfeat.load("de")))
    assert [nlp.info[key] for key in ("language", "treebank", "release")] == [
        "de",
        "German-GSD",
        "2.17",
    ]
    assert "The Toy Grammar" in nlp.info["credit"]
    assert nlp.info["test"]["parse"] > 90
    text = "Ana saw the dog."
    assert output_of("annotate", "-m", "de-gsd", stdin=text) == nlp(text).to_conllu()
    states = {x["name"]: x["state"] for x in json.loads(output_of("models", "--json", "--all"))}
    assert [states[x] for x in ("en", "de", "de-hdt")] == ["bundled", "built", "not built"]
    need_module("spacy")
    from dynfeat.spacy import load

    assert load("de").lang == "de"


def test_a_folder_gives_the_model_that_its_archive_does(tmp_path, monkeypatch):
    expected = dynfeat.build("de", epochs=2).info["test"]
    monkeypatch.setattr(treebank_files, "download", None)
    for name, text in files_of("de_gsd").items():
        path = tmp_path / "release/UD_German-GSD" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    for folder in ("release", "release/UD_German-GSD"):
        assert dynfeat.build("de", tmp_path / folder, force=True, epochs=2).info["test"] == expected
    with pytest.raises(dynfeat.Error, match="it holds de-gsd, not fr-gsd"):
        dynfeat.build("fr", tmp_path / "release/UD_German-GSD")


def test_a_licence_that_forbids_commercial_use_is_stated_even_when_quiet():
    done = cli("build", "tr-imst", "-q", *QUICK)
    assert done.returncode == 0, done.stderr
    assert "forbids commercial use" in done.stderr
    assert "tr-boun (CC BY-SA 4.0)" in done.stderr


@pytest.mark.parametrize(
    ("name", "cause"),
    [("pt", "404"), ("da", "cut off"), ("fr", "no whole tar.gz"), ("vi", "no whole tar.gz")],
)
def test_a_failed_download_is_one_line_and_leaves_nothing(home, name, cause):
    assert cause in refusal("build", name, "-q")
    assert left_in(home) == []


def test_an_archive_past_the_limit_is_refused(home, monkeypatch):
    monkeypatch.setattr(treebank_files, "MOST_BYTES", 30_000)
    with pytest.raises(dynfeat.Error, match=r"larger than|unpacks to more"):
        dynfeat.build("de")
    assert left_in(home) == []


def test_two_builds_at_once_do_no_harm(home):
    builds = [
        subprocess.Popen(command("build", "de", "-q", *QUICK), stderr=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    messages = sorted(build.communicate()[1] for build in builds)
    assert messages[0] == ""
    assert messages[1] == "" or "another process" in messages[1]
    assert left_in(home) == ["de-gsd.dyn"]
    assert dynfeat.load("de")("Ana saw it.").words[0].upos == "PROPN"


@pytest.mark.parametrize(
    ("typed", "meant"), [("german", "de"), ("de_hdt", "de-hdt"), ("de_core_news_sm", "de")]
)
def test_a_misspelt_name_gets_the_nearest(typed, meant):
    assert f"did you mean '{meant}'" in refusal("build", typed)
    with pytest.raises(dynfeat.Error, match=f"did you mean '{meant}'"):
        dynfeat.load(typed)


def test_an_existing_file_wins_over_a_name(tmp_path, monkeypatch, treebank):
    monkeypatch.chdir(tmp_path)
    dynfeat.train(treebank, tasks="upos", epochs=1).save("en")
    assert dynfeat.load("en").tasks == ["upos"]
    assert "parse" in dynfeat.load().tasks


def test_every_bundled_name_opens():
    assert all(dynfeat.load(model["name"]).tasks for model in dynfeat.models())


def test_another_treebanks_folder_is_refused(tmp_path):
    (folder := tmp_path / "UD_Estonian-EDT").mkdir()
    (folder / "train.conllu").write_text(toy.treebank(5), "utf-8")
    with pytest.raises(dynfeat.Error, match="another treebank than German-GSD"):
        dynfeat.build("de", folder)


def test_a_model_from_other_settings_is_replaced_only_by_force(home):
    output_of("build", "de", *QUICK)
    built = (home / "de-gsd.dyn").read_bytes()
    assert "built already" in cli("build", "de", *QUICK).stderr
    assert "--force" in refusal("build", "de", "-q", "--set", "epochs=1")
    assert (home / "de-gsd.dyn").read_bytes() == built
    output_of("build", "de", "--force", "--set", "epochs=1")
    assert (home / "de-gsd.dyn").read_bytes() != built


def test_a_folder_that_does_not_say_what_it_holds_is_recorded_as_unknown(tmp_path):
    (tmp_path / "train.conllu").write_text(toy.treebank(30), "utf-8")
    info = dynfeat.build("fr", tmp_path, epochs=1).info
    assert (info["treebank"], info["licence"]) == ("unknown", "unknown")
    assert "GSD" not in info["credit"]


def test_models_move_from_the_cache_to_the_data_folder(tmp_path, monkeypatch):
    import platformdirs

    monkeypatch.delenv("DYNFEAT_HOME")
    for kind in ("cache", "data"):
        monkeypatch.setattr(platformdirs, f"user_{kind}_dir", lambda _, x=kind: str(tmp_path / x))
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/de-gsd.dyn").write_bytes(TOY_MODEL.read_bytes())
    assert dynfeat.load("de").tasks
    assert (left_in(tmp_path / "cache"), left_in(tmp_path / "data")) == ([], ["de-gsd.dyn"])


def test_a_busy_server_is_asked_again():
    assert dynfeat.build("it", epochs=1).info["treebank"] == "Italian-ISDT"


def test_a_password_is_never_shown(host, monkeypatch):
    monkeypatch.setenv("DYNFEAT_UD_URL", host.replace("//", "//ana:sesame@") + "?key=sesame")
    done = cli("build", "pt")
    assert "404" in done.stderr
    assert "sesame" not in done.stderr + done.stdout


def test_a_certificate_that_fails_is_named(tmp_path, monkeypatch):
    pem, context = tmp_path / "own.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    run(need_program("openssl"), *request, "-keyout", pem, "-out", pem)
    context.load_cert_chain(pem)
    with http.server.HTTPServer(("127.0.0.1", 0), Archives) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("DYNFEAT_UD_URL", f"https://127.0.0.1:{server.server_port}/")
        assert "certificate" in refusal("build", "de", "-q")


def test_entities_come_from_universal_ner_where_it_has_them(tmp_path):
    assert "entity F1" in output_of("build", "sk", "-q")
    assert [x.label for x in dynfeat.load("sk")("Mia saw the dog in Oslo.").entities] == [
        "PER",
        "LOC",
    ]
    assert "Universal NER" in dynfeat.load("sk").info["credit"]
    assert "sr is built without entities" in cli("build", "sr", "-q", *QUICK).stderr
    listed = {model["name"]: model["entities"] for model in dynfeat.models(all=True)}
    assert [listed[name] for name in ("en", "sk", "sr", "sv", "de")] == [
        True,
        True,
        False,
        True,
        False,
    ]
    for folder, files in [("UD_", without_entities("sr_set")), ("UNER_", entities_of("sr_set"))]:
        (tmp_path / f"{folder}Serbian-SET/not-to-release").mkdir(parents=True)
        for name, text in files.items():
            (tmp_path / f"{folder}Serbian-SET" / name).write_text(text, "utf-8")
    assert "ner" in dynfeat.build("sr", tmp_path / "UD_Serbian-SET", force=True, epochs=2).tasks

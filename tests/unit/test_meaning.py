"""Search by meaning, with an encoder that needs no model. tests/integration/test_real_model.py has the real one."""

import json
import pickle
import random
import subprocess
import sys
import time

import numpy as np
import pytest
from click.testing import CliRunner
from prometheus_client import Info

from logsim import FingerprintIndex, SemanticCode, hamming, semantic_hash
from logsim.cli.main import main
from logsim.detection.change import Change, Signal
from logsim.kernel.mining import template_id
from logsim.query.deployment import Replicas
from logsim.query.meaning import cache as cache_module
from logsim.query.meaning import finder as finder_module
from logsim.query.meaning import local, model_files
from logsim.query.meaning.cache import Cache
from logsim.query.meaning.cache_files import cache_file
from logsim.query.meaning.finder import Finder
from logsim.query.meaning.local import LocalMeaning
from logsim.query.meaning.ranking import MAX_BY_MEANING, rank
from logsim.query.meaning.rewording import with_rewordings
from logsim.query.meaning.settings import MeaningSettings
from logsim.query.meaning.wording import concepts_in, glossary, plain, spelled_out
from logsim.query.peers import Peers
from logsim.web.http import create_app, serving
from logsim.web.meaning_process import Encoding
from logsim.web.meaning_worker import MeaningWorker, meaning_worker
from logsim.web.page import add_page
from logsim.web.settings import HttpSettings
from tests.support.meaning import ConceptEncoder, install_encoder
from tests.support.state import state_in
from tests.support.waiting import wait_until

FULL, ENOSPC, CHINESE = "Storage says the disk is full", "Volume says ENOSPC", "磁盘空间不足"
SIGNED_IN = "Visitor signed in"
LINES = [SIGNED_IN] * 9 + [ENOSPC] * 3 + [CHINESE] * 2 + [FULL]


@pytest.fixture
def encoder(monkeypatch, tmp_path):
    return install_encoder(monkeypatch, tmp_path)


def state(folder, **lines_by_service):
    with state_in(folder) as writer:
        for service, lines in lines_by_service.items():
            writer.count(lines, time.time() - 5, service)
    return folder


def logsim(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin)


def answer(*arguments, stdin=None):
    result = logsim(*arguments, "-o", "json", stdin=stdin)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def texts(rows):
    return [row["template"] for row in rows]


def test_codes_of_any_width_are_searched_exactly():
    rng, index, codes = random.Random(0), FingerprintIndex(), {}
    for _ in range(2000):
        if (key := rng.randrange(300)) in codes and rng.random() < 0.5:
            index.remove(key)
            del codes[key]
        else:
            codes[key] = SemanticCode(rng.getrandbits(256), "a")
            index.add(key, codes[key])
    asked = SemanticCode(rng.getrandbits(256), "a")
    distances = {key: bin(code ^ asked).count("1") for key, code in codes.items()}
    assert {key: hamming(code, asked) for key, code in codes.items()} == distances
    assert dict(index.near(asked, 128)) == {key: bits for key, bits in distances.items() if bits <= 128} != {}


@pytest.mark.parametrize("other", [SemanticCode(5, "b"), 5])
def test_codes_of_different_spaces_are_never_compared(other):
    code, index = pickle.loads(pickle.dumps(SemanticCode(7, "a"))), FingerprintIndex()
    index.add("key", code)
    attempts = [hamming, lambda a, b: hamming(b, a), lambda _, b: index.add("x", b), lambda _, b: index.near(b, 9)]
    for attempt in attempts:
        with pytest.raises(ValueError, match="not made by the same model"):
            attempt(code, other)
    index.remove("key")
    index.add("key", other)
    assert index.near(other, 0) == [("key", 0)]


@pytest.mark.parametrize(
    ("text", "words", "concepts"),
    [
        ("HTTPServer::connectTo <HOST> timed_out", "http server connect to timed out", "host connection timeout"),
        ("ＥＮＯＳＰＣ：写入<PATH>", "enospc 写入", "out of disk space save"),
        ("Connection reset; stopped", "connection reset stopped", "disconnected stop"),
        ("diagram <NUM>", "diagram", ""),
    ],
)
def test_a_text_becomes_plain_words_and_concepts(text, words, concepts):
    assert (plain(text), " ".join(concepts_in(plain(text)))) == (words, concepts)


def test_only_errno_names_are_spelled_out():
    assert spelled_out(plain("open <PATH>: EACCES on the SSD")) == "open permission denied on the ssd"


def test_each_term_of_the_glossary_has_one_concept():
    for terms in glossary():
        assert [concepts_in(plain(term)) for term in terms] == [[terms[0]]] * len(terms)


def test_the_phrase_comes_first_then_the_words_then_the_meaning():
    cosines = {"low ram here": 0.1, "ram is low": 0.5, "out of memory": 0.9, "slow program": 0.2, "far": 0.2}
    hits = rank("Low RAM", {text: text for text in cosines}, {"low ram here", "ram is low", "slow program"}, cosines)
    assert [(key, hits[key].match) for key in sorted(hits, key=lambda key: -hits[key].relevance)] == [
        ("low ram here", "phrase"),
        ("ram is low", "words"),
        ("out of memory", "meaning"),
        ("slow program", "words"),
    ]


def test_only_matches_by_meaning_are_limited():
    many = {f"{word} {n}": 0.5 + n / 1000 for word in ("disk", "volume") for n in range(50)}
    hits = rank("disk", {text: text for text in many}, {text for text in many if "disk" in text}, many)
    assert len(hits) == 50 + MAX_BY_MEANING and "volume 49" in hits


def test_mine_lists_what_is_alike_and_keeps_the_totals(encoder):
    report = answer("mine", "-", "--like", "disk is full", stdin="\n".join(LINES))
    assert [row["match"] for row in report["templates"]] == ["phrase", "meaning", "meaning"]
    assert texts(report["templates"])[0] == FULL and report["events"] == len(LINES)
    by_count = answer("mine", "-", "--like", "disk is full", "--sort", "count", stdin="\n".join(LINES))
    assert texts(by_count["templates"]) == [ENOSPC, CHINESE, FULL]
    assert "20.0%" in logsim("mine", "-", "--like", "disk is full", stdin="\n".join(LINES)).stdout


def test_each_template_is_encoded_once_the_busiest_first(encoder, tmp_path):
    folder = state(tmp_path / "state", shop=LINES)
    for search in ("storage exhausted", "login"):
        found = answer("templates", "--state", folder, "--like", search)
    assert texts(found["templates"]) == [SIGNED_IN]
    assert encoder.encoded == [SIGNED_IN, ENOSPC, CHINESE, FULL, "storage exhausted", "login"]


def test_a_filter_applies_before_the_shortlist(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(finder_module, "SHORTLIST", 1)
    folder = state(tmp_path / "state", shop=[FULL], till=[CHINESE, SIGNED_IN])
    assert texts(answer("templates", "--state", folder, "--like", FULL, "--service", "till")["templates"]) == [CHINESE]


@pytest.mark.parametrize("search", ['"disk is full"', template_id(FULL)])
def test_a_quoted_phrase_or_an_id_finds_only_itself(encoder, tmp_path, search):
    assert texts(answer("templates", "--state", state(tmp_path, shop=LINES), "--like", search)["templates"]) == [FULL]


def test_show_lists_relatives_only_where_meaning_is_on(encoder, tmp_path, monkeypatch):
    show = ["show", template_id(ENOSPC), "--state", state(tmp_path / "state", shop=LINES), "--no-examples"]
    assert set(texts(answer(*show)["related"])) == {FULL, CHINESE}
    assert CHINESE in logsim(*show).stdout.partition("Related in meaning")[2]
    assert answer(*show, "--no-meaning")["related"] == []
    monkeypatch.setattr(local, "find_model", lambda _: None)
    assert answer(*show)["related"] == [] != answer(*show, "--meaning")["related"]


def test_unasked_meaning_says_what_it_had_no_time_for(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "ENCODING_TIME_LIMIT", -1)
    shown = logsim("show", template_id(ENOSPC), "--state", state(tmp_path / "state", shop=LINES), "--no-examples")
    assert "not yet encoded, and so not compared by meaning: 4" in shown.stderr


def test_one_model_ranks_the_templates_of_all_replicas(encoder, tmp_path):
    def app_of(replicas):
        app = create_app(Info("unused", "", registry=None), lambda: True, lambda: True)
        add_page(app, settings, replicas, None)
        return app

    settings = HttpSettings(listen="127.0.0.1:0")
    with serving(app_of(Replicas(state(tmp_path / "b", shop=[CHINESE, SIGNED_IN]))), settings) as url:
        peers, meaning = Peers([url.removeprefix("http://")], None), LocalMeaning(MeaningSettings(enabled=True))
        api = app_of(Replicas(state(tmp_path / "a", shop=[FULL]), peers=peers, meaning=meaning)).test_client()
        assert texts(api.get("/api/templates?like=disk+is+full").json["templates"]) == [FULL, CHINESE]
        assert api.get("/api/overview", query_string={"like": "disk is full"}).json["events"] == 2
        assert api.get("/api/overview").json["meaning"] is True
        assert texts(api.get(f"/api/templates/{template_id(FULL)}").json["related"]) == [CHINESE]
        assert api.get("/api/templates?like=a&search=b").status_code == 400
        # That daemon has no model, so the command uses its own.
        assert texts(answer("templates", "--url", url, "--like", "login")["templates"]) == [SIGNED_IN]


def test_a_daemon_without_meaning_searches_by_words_and_says_so(tmp_path):
    app = create_app(Info("unused", "", registry=None), lambda: True, lambda: True)
    add_page(app, HttpSettings(), Replicas(state(tmp_path, shop=LINES)), None)
    found = app.test_client().get("/api/templates?like=disk").json
    assert texts(found["templates"]) == [FULL]
    assert "meaning.enabled" in found["notices"][-1]["text"]


def test_the_daemons_cache_fills_busiest_first_and_serves_commands(encoder, tmp_path):
    folder = state(tmp_path / "state", shop=LINES)
    (stale := cache_file(folder, "earlier")).touch()
    encoding = Encoding(theirs := ConceptEncoder(), folder)
    for _ in range(2):
        encoding.look()
        encoding.encode_some()
    assert theirs.encoded == [SIGNED_IN, ENOSPC, CHINESE, FULL] and not stale.exists()
    assert texts(answer("templates", "--state", folder, "--like", "login")["templates"]) == [SIGNED_IN]
    assert encoder.encoded == ["login"]


def test_a_new_secret_leaves_the_caches(encoder, tmp_path):
    leak = "Redeemed voucher swordfish"
    folder = state(tmp_path / "state", shop=[leak, FULL])
    encoding = Encoding(ConceptEncoder(), folder)
    files = [cache_file(each, encoder.space) for each in (folder, tmp_path / "cache")]

    def search():
        encoding.look()
        encoding.encode_some()
        return texts(answer("templates", "--state", folder, "--like", "coupon")["templates"])

    assert search() == [leak]
    code = encoder.codes(encoder.vectors([leak])).tobytes()
    assert all(code in file.read_bytes() for file in files)
    with state_in(folder, mining__secrets=["swordfish"]):
        pass
    assert search() == ["Redeemed voucher <SECRET>"]
    assert not any(code in file.read_bytes() for file in files)


def test_a_daemon_without_meaning_removes_its_cache(tmp_path):
    cache_file(tmp_path, "earlier").touch()
    with meaning_worker(MeaningSettings(), tmp_path) as worker:
        assert worker is None and not list(tmp_path.iterdir())


def test_a_model_that_cannot_be_loaded_is_reported_by_the_daemon(tmp_path):
    for name in model_files.FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("{}")
    worker = MeaningWorker(str(tmp_path), tmp_path)
    with worker.running():
        wait_until(lambda: "cannot load the model" in worker.closest("disk", [], dict, {}).problem)
        assert worker.cosines(["a"], ["b"]) is None


def test_the_cache_is_bounded_and_outlives_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "SPARE", 10)
    (path := tmp_path / "cache.db").write_text("no database " * 100)
    finder, ids = Finder(encoder := ConceptEncoder(), Cache(path)), [f"word{n}" for n in range(30)]
    finder.encode(dict(zip(ids, ids, strict=True)))
    finder.cache.prune(ids[:2])
    reopened = Cache(path)
    assert (kept := [key for key in ids if key in reopened]) == ids[:2] + ids[-5:]
    assert reopened.codes(kept).tobytes() == encoder.codes(encoder.vectors(kept)).tobytes()
    found, vectors = reopened.vectors(ids)
    assert np.allclose(vectors, encoder.vectors(found), atol=0.002)


def change(kind, text, service="shop", level="info", onset=0.0):
    made = Change.of(kind, Signal(template_id(text), service, level), text, 0, 0, 1)
    made.onset, made.before_rate = onset, 10
    return made


@pytest.mark.parametrize(
    ("old", "new", "is_noted"),
    [
        ("Payment accepted", change("new", "Charge succeeded", onset=120), True),
        ("Payment accepted", change("new", "Charge succeeded", onset=3600), False),
        ("Payment accepted", change("new", "Charge succeeded", service="till"), False),
        ("Payment accepted", change("new", "Charge succeeded", level="error"), False),
        ("Payment accepted", change("new", "Payment failed"), False),
        ("Payment accepted", change("new", "Payment not accepted"), False),
        ("订单支付成功", change("new", "订单未支付"), False),
        ("Cache hit", change("new", "Cache miss"), False),
        ("Worker started", change("new", "Worker stopped"), False),
        ("Payment failed", change("new", "Could not charge"), True),
    ],
)
def test_what_may_be_a_rewording(old, new, is_noted):
    """Even for a model that finds all texts alike."""
    noted, gone = with_rewordings([new, change("gone", old)], lambda ours, theirs: [[1.0]])
    assert (noted.rewording_of and noted.rewording_of.template) == (old if is_noted else None)
    assert gone == change("gone", old)


def test_changes_notes_a_rewording_and_hides_nothing(encoder):
    lines = [
        f"2027-01-04T{8 + second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}Z INFO {text}"
        for second in range(0, 3 * 3600, 5)
        for text in ["Cart viewed", *(["Payment accepted"] if second < 9000 else ["Charge succeeded", "Index warm"])]
    ]
    noted, bare = (answer("changes", "-", *flag, stdin="\n".join(lines))["changes"] for flag in ([], ["--no-meaning"]))
    assert {each["template"]: each["rewording_of"] for each in noted} == {
        "Charge succeeded": {"id": template_id("Payment accepted"), "template": "Payment accepted"},
        "Index warm": None,
        "Payment accepted": None,
    }
    assert [each | {"rewording_of": None} for each in noted] == bare
    assert "(may be a rewording of: Payment accepted)" in logsim("changes", "-", stdin="\n".join(lines)).stdout


@pytest.mark.parametrize("command", [["mine", "-"], ["templates"]])
def test_without_the_extra_one_line_says_what_to_install(monkeypatch, command):
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    result = logsim(*command, "--like", "disk", stdin="")
    assert result.exit_code and result.stderr.count("\n") == 1 and "logsim[semantic]" in result.stderr


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--like", " "], "from 1 to 4,000"),
        (["--like", "a", "-o", "events"], "does not go with"),
        (["--like", "disk"], "is not a model's folder"),
    ],
)
def test_bad_input(monkeypatch, tmp_path, options, complaint):
    monkeypatch.setenv("LOGSIM_MEANING_MODEL", str(tmp_path))
    result = logsim("mine", "-", *options, stdin=FULL)
    assert result.exit_code and complaint in result.stderr


def test_a_width_that_is_not_offered_is_refused():
    with pytest.raises(ValueError, match="64, 128 or 256"):
        semantic_hash("disk", bits=100)


def test_the_extra_is_imported_only_for_meaning():
    imports = "import sys, logsim.daemon.loop, logsim.cli.mine, logsim.cli.show; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", imports], capture_output=True, text=True, check=True).stdout.split()
    assert "logsim.query.meaning.local" in loaded and not {"ml_dtypes", "huggingface_hub", "sentencepiece"} & set(
        loaded
    )

"""The configuration: where it comes from, how it is refused, and `check-config`."""

import msgspec
import pytest
import yaml
from click.testing import CliRunner

from logsim.cli.main import main
from logsim.config.load import load_config
from logsim.config.schema import Config
from logsim.errors import LogsimError
from tests.support import ROOT

DEFAULTS = ROOT / "config" / "logsim.yaml"
TEXT = "# 烘焙\nkafka:\n  topics:\n    - oven\n  group: 面包\nmining:\n  idle_time: 1h30m\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "logsim.yaml"


@pytest.fixture
def load(path):
    def load_text(text, flags=None, **environ):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_config(path, flags or {}, environ)

    return load_text


def test_the_commented_file_lists_every_key_at_its_default():
    assert load_config(DEFAULTS, {}, {}) == Config()
    listed = {section: set(keys) for section, keys in yaml.safe_load(DEFAULTS.read_text()).items()}
    assert listed == {field.name: set(field.type.__struct_fields__) for field in msgspec.structs.fields(Config)}


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "  \n\n"),
        TEXT.rstrip(),
        f"---\n{TEXT}...\n",
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        '{"kafka": {"topics": "oven", "group": "面包"}, "mining": {"idle_time": 5400}}',
    ],
)
def test_yaml_as_people_save_it(load, saved):
    config = load(saved)
    assert (config.kafka.topics, config.kafka.group, config.mining.idle_time) == (("oven",), "面包", 5400)


def test_an_empty_file_or_section(load):
    assert load("") == load("# nothing\n") == load("kafka:\n") == Config()


def test_values_stay_as_written(load):
    config = load(
        "kafka: {group: no, brokers: [a:1, b:2], properties: {sasl.password: 0123, acks: 1.0}}\nhttp: {page: Yes}"
    )
    assert (config.kafka.group, config.kafka.brokers, config.http.page) == ("no", "a:1,b:2", True)
    assert config.kafka.properties == {"sasl.password": "0123", "acks": "1.0"}


def test_flags_beat_variables_which_beat_the_file(load):
    text = "kafka: {group: file, brokers: file:1, topics: [file], properties: {a: file, b: file}}"
    flags = {"kafka__group": "flag", "kafka__brokers": None, "kafka__topics": (), "kafka__properties": {"b": "flag"}}
    kafka = load(text, flags, LOGSIM_GROUP="variable", LOGSIM_BROKERS="variable:1", LOGSIM_TOPIC="").kafka
    assert (kafka.group, kafka.brokers, kafka.topics) == ("flag", "variable:1", ("file",))
    assert kafka.properties == {"a": "file", "b": "flag"}


def test_every_key_has_a_variable_and_others_are_ignored(load):
    config = load("", LOGSIM_MINING_CAPACITY="7", LOGSIM_HTTP_EXAMPLES="on", LOGSIM_INPUT_DROP="a,b", LOGSIM_PORT="x")
    assert (config.mining.capacity, config.http.examples, config.input.drop) == (7, True, ("a,b",))


def test_commas_separate_topics_but_not_regexes(load):
    assert load("", LOGSIM_TOPIC="a, b").kafka.topics == ("a", "b")
    assert load("kafka:\n  topics: ${NAMES}", NAMES="a,b").kafka.topics == ("a", "b")
    assert load("", {"kafka__topics": ("a,b", "^c{1,2}")}).kafka.topics == ("a", "b", "^c{1,2}")


def test_variables_expand_in_values(load):
    text = """
        kafka:
          brokers: ${HOST}:${PORT:-9092}
          group: ${EMPTY:-}
          properties:
            sasl.password: ${PASSWORD}
            client.id: $${HOST} $5
        mining:
          capacity: ${CAPACITY}
    """
    config = load(text, HOST="mill", PASSWORD="a: '#${HOST}\nb", CAPACITY="9")
    assert (config.kafka.brokers, config.kafka.group, config.mining.capacity) == ("mill:9092", "logsim", 9)
    assert config.kafka.properties == {"sasl.password": "a: '#${HOST}\nb", "client.id": "${HOST} $5"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kafka: {topic: a}", "kafka.topic: unknown key; the nearest valid key is kafka.topics"),
        ("kafak: {}", "kafak: unknown key; the nearest valid key is kafka"),
        ("input: {capacity: 4}", "input.capacity: unknown key; the nearest valid key is mining.capacity"),
        ("brokers: a:1", "brokers: unknown key; the nearest valid key is kafka.brokers"),
        ("kafka.group: a", "kafka.group: write `kafka:` on a line of its own"),
        ("kafka: a", "kafka: must hold keys"),
        ("- kafka", "must hold sections"),
        ("kafka: {start: newest}", "kafka.start: 'newest' is not one of earliest, latest"),
        ("kafka: {group: [a]}", "kafka.group: must be one value"),
        ("kafka: {group: ''}", "kafka.group: must be a name"),
        ("mining: {capacity: 0}", "mining.capacity: '0' is not a whole number above zero"),
        ("mining: {capacity: 50k}", "mining.capacity: '50k' is not a whole number"),
        ("mining: {idle_time: soon}", "mining.idle_time: 'soon' is not a duration"),
        ("mining: {secrets: ['(']}", "mining.secrets: must be RE2 patterns"),
        ("mining: {masks: {A: '('}}", "mining.masks.A: `(` is not an RE2 pattern"),
        ("mining: {pinned: {a: {matches: x}}}", "mining.pinned.a.matches: unknown key; a pin takes match, fields"),
        ("mining: {pinned: {a: {mute: yes}}}", "mining.pinned.a: needs a name, and one or more templates"),
        ("mining: {pinned: {a: }}", "mining.pinned.a: needs a name, and one or more templates"),
        ("mining: {pinned: {a: {match: x, mute: maybe}}}", "mining.pinned.a.mute: 'maybe' is not true or false"),
        ("mining: {pinned: {a: {match: x, owner: [b]}}}", "mining.pinned.a.owner: must be one value"),
        ("mining: {pinned: {a: {match: x, fields: [[b]]}}}", "mining.pinned.a.fields: must be a list of fields"),
        ("mining: {pinned: {a: {match: x, fields: {b: slow}}}}", "mining.pinned.a: the field b needs a slot"),
        ("mining: {pinned: {a: {match: x, fields: {b: <TIME> kb}}}}", "mining.pinned.a: the field b needs a slot"),
        ("mining: {pinned: {a: {match: 'x <*:b>', fields: [b]}}}", "mining.pinned.a: two values have the name b"),
        ("mining: {pinned: {a: '<NUM:b> x <NUM:b>'}}", "mining.pinned.a: two values have the name b"),
        ("mining: {pinned: {a: ['x <NUM:b>', 'y <*:b>']}}", "the slots named b are of different types"),
        ("mining: {pinned: {a: 'x <SECRET:b>'}}", "mining.pinned.a: <SECRET> cannot have a name"),
        ("mining: {pinned: {a: 'x <NUM:n>', b: x <NUM>}}", "mining.pinned.b: a has the same pattern"),
        ("input: {drop: ['a*']}", "input.drop: `a*` matches empty text"),
        ("input: {drop: [[a-z]]}", "input.drop: must be a list of texts"),
        ("input: {encoding: replacement}", "input.encoding: 'replacement' is unknown"),
        ("http: {page: maybe}", "http.page: 'maybe' is not true or false"),
        ("http: {listen: 9464}", "http.listen: '9464' is not HOST:PORT"),
        ("kafka:\n  group: ${UNSET}", "kafka.group: the variable UNSET is not set"),
        ("kafka:\n  group: a\n  group: b", "line 3: the key group comes twice"),
        ("kafka:\n\tgroup: a", "line 2: YAML does not allow a tab"),
        ("kafka: {}\n---\nhttp: {}", "line 2: expected a single document"),
        ("kafka: &a {properties: {x: *a}}", "kafka.properties: is nested too deeply"),
        ("kafka: " + "[" * 5000, "nested too deeply"),
        (TEXT.encode("gb18030"), "save it as UTF-8"),
        ("kafka: {}".encode("utf-16-le"), "save it as UTF-8"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_fault_is_named(load, text, message):
    with pytest.raises(LogsimError) as refusal:
        load(text)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "value", ["*marzipan", "!marzipan", "!!int marzipan", "[marzipan]", "'marzipan", "marzipan: x"]
)
def test_a_refusal_does_not_quote_a_password(load, value):
    with pytest.raises(LogsimError) as refusal:
        load(f"kafka:\n  properties:\n    sasl.password: {value}\n")
    assert "marzipan" not in str(refusal.value)


def check_config(*args):
    return CliRunner().invoke(main, ["check-config", *map(str, args)], catch_exceptions=False)


def test_check_config_prints_what_it_can_read_back(load, path, tmp_path):
    load(TEXT)
    printed = check_config("--config", path, "--state", tmp_path, "-X", "fetch.min.bytes=10").stdout
    flags = {"state__directory": str(tmp_path), "kafka__properties": {"fetch.min.bytes": "10"}}
    assert load(printed) == load(TEXT, flags)


def test_check_config_hides_credentials(load, path):
    properties = ["sasl.username", "sasl.password", "ssl.key.password", "sasl.oauthbearer.client.secret"]
    given = dict.fromkeys(properties, "marzipan") | {"sasl.oauthbearer.token.endpoint.url": "https://a:marzipan@b/"}
    load(yaml.safe_dump({"kafka": {"properties": given}, "mining": {"secrets": ["marzipan"]}}))
    result = check_config("--config", path)
    assert yaml.safe_load(result.stdout)["kafka"]["properties"].keys() == given.keys()
    assert "marzipan" not in result.output


def test_check_config_refuses_in_one_line(tmp_path):
    for args, cause in [(["--config", tmp_path / "gone"], "No such file"), (["-X", "no.such=1"], "no.such")]:
        result = check_config(*args)
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert cause in result.stderr


@pytest.mark.parametrize(("topic", "cause"), [("^(", "not an RE2 pattern"), ("logs.*", "a regex must start with")])
def test_a_topic_that_cannot_be_is_refused(topic, cause):
    with pytest.raises(LogsimError, match=f"kafka.topics: .*{cause}"):
        load_config(None, {"kafka__topics": [topic]}, {})

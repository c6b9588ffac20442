"""Every entry of every table in logsim/rules/, by its own samples."""

import re
import tomllib
from importlib.resources import files

import msgspec
import pytest

from logsim.detection.severity import effective_level
from logsim.kernel.counting import request_hash
from logsim.mining.event_values import EventValues, ValueType
from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings
from logsim.reading.lines import decode_lines
from logsim.reading.settings import InputSettings
from logsim.rules.calls import answer_in, call_failure, is_about_telemetry, servers_called
from logsim.rules.lives import life_event
from logsim.rules.tables import Sample
from logsim.state.file_state import FileState
from logsim.state.sample_rows import sample_of
from logsim.state.source import ALL_TIME, Selection
from tests.support.events import seconds

NOW = seconds("2027-01-05")
SURROUNDINGS = ("{}", "till 4: {}", "{}, trying again", "{} and went on", "{} tray=7", "{} (attempt 2)", "{}. Next")


def samples_in(node, path, claims):
    """Entries can stand at any depth, under names or in lists. Each sample also makes the claims that it leaves out."""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        if key == "samples":
            assert child, f"{path} has no sample"
            yield from (pytest.param(msgspec.convert(claims | sample, Sample), id=path) for sample in child)
        else:
            yield from samples_in(child, f"{path}/{key}", claims)


FILES = sorted((file for file in files("logsim.rules").iterdir() if file.name.endswith(".toml")), key=str)
TABLES = {file.name: tomllib.loads(file.read_text("utf-8")) for file in FILES}
SAMPLES = [s for name, table in TABLES.items() for s in samples_in(table, name, table.get("unless_stated", {}))]


def mined(pipeline, text):
    """The batch with the text's one event, and its template."""
    [batch] = filter(None, decode_lines(pipeline.decoder, [f"{text}\n".encode()], NOW))
    [template] = pipeline.miner.learn(batch, NOW)
    return batch, template


def sampled(text):
    """The hash of the request that the sample finds in a text, and its values by their names."""
    state = FileState(pipeline := Pipeline(InputSettings(), MiningSettings()), has_history=True)
    batch, template = mined(pipeline, text)
    state.add(batch, [template])
    state.finish(())
    rows = sample_of(state.source(), ALL_TIME, Selection())
    values = rows.values[["name", "type", "number"]].tolist()
    taken = {rows.words[name]: f"{number:.3g} {ValueType(kind).name.lower()}" for name, kind, number in values}
    addresses = [rows.words[word] for word in rows.values["word"][rows.values["type"] == ValueType.ADDRESS]]
    return rows.events["request"][0], taken, addresses


def what_it_says(text):
    kinds = (
        life_event(text),
        "telemetry" * is_about_telemetry(text),
        call_failure(text),
        "answer" * bool(answer_in(text)),
    )
    return next(filter(None, kinds), "")


def all_that_is_shown(pipeline, text):
    batch, template = mined(pipeline, text)
    example, values = pipeline.miner.rules.shown(template, batch.messages()[0])
    return "\n".join([template.text, example, *values])


def with_stand_ins(line, other):
    """The line, and copies with other words where the two differ: enough of them to make that place a slot."""
    ours, theirs = re.split(r"(\W+)", line), re.split(r"(\W+)", other)
    if len(ours) != len(theirs):
        return [line]
    names = ["amy", "bob", "cleo", "dev", "eli", "fay", "gus", "hal", "ivy", "jo", "kim", "lou"]
    pairs = list(zip(ours, theirs, strict=True))
    return [line, *("".join(name if a != b and a.isalpha() else a for a, b in pairs) for name in names)]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_holds(sample):
    assert sample != Sample(sample.line), "the sample claims nothing"
    pipeline = Pipeline(InputSettings(), MiningSettings())
    batch, template = mined(pipeline, sample.line)
    [message], [label], [time] = batch.messages(), batch.labels(), batch.times()
    service, level = pipeline.decoder.labels.names(label)
    example, _ = pipeline.miner.rules.shown(template, message)

    assert sample.message in (None, message)
    assert sample.level in (None, level)
    assert sample.counts_as in ("", effective_level(level, template.text))
    assert sample.service in (None, service)
    assert sample.labels in (None, pipeline.decoder.labels.source(batch.sources()[0]))
    if sample.time is not None:
        assert (time and time // 1) == (seconds(sample.time) if sample.time else None)
    assert sample.shows in template.text
    assert sample.keeps in example
    if sample.says is not None:
        assert sample.says == what_it_says(template.text)
    if sample.calls:
        assert any(sample.calls in server.names.split() for server, _ in servers_called(template.text))
    if sample.addresses is not None:
        assert sampled(sample.line)[2] == sample.addresses
    if sample.hides:
        assert sample.hides in sample.line
        assert sample.hides not in template.text
    if sample.secret:
        assert sample.secret in sample.line
        for form in SURROUNDINGS:
            assert sample.secret not in all_that_is_shown(pipeline, form.format(sample.line))
    if sample.same_as:
        assert mined(pipeline, sample.same_as)[1].current is template.current
    if sample.apart_from:
        for line in with_stand_ins(sample.apart_from, sample.line):
            mined(pipeline, line)
        assert mined(pipeline, sample.apart_from)[1].current is not mined(pipeline, sample.line)[1].current
    if sample.stores:
        values, (batch, template) = EventValues(pipeline.miner.rules), mined(pipeline, sample.line)
        stored = {name: values.may_keep(name, str(word)) for name, _, word in values.of(template, batch, 0)}
        assert sample.stores.items() <= stored.items()
    if sample.request is not None or sample.values or sample.withholds:
        request, taken, _ = sampled(sample.line)
        assert sample.request is None or request == request_hash(sample.request)
        assert sample.values.items() <= taken.items()
        assert all(name in sample.line for name in sample.withholds)
        assert taken.keys().isdisjoint(sample.withholds)

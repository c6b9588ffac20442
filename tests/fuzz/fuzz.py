"""Sends any bytes through the decoder, the file reader, the miner and the sample. `make fuzz` runs it.

fuzz.py kernel|pipeline [libFuzzer's options] CORPUS...
"""

import sys
from contextlib import suppress
from typing import Any

import atheris

with atheris.instrument_imports(include=["logsim"]):
    import logsim.reading.otlp  # noqa: F401  the decoder would import it too late to be instrumented
    from logsim.kernel.masking import Masker
    from logsim.kernel.mining import Shape, slot_places
    from logsim.kernel.reading import EventBatch
    from logsim.kernel.scan import is_utf8
    from logsim.mining.miner import MessageMiner
    from logsim.mining.pin_syntax import Pin
    from logsim.mining.pins import Pins
    from logsim.mining.pipeline import Pipeline
    from logsim.mining.secrets import Redactor
    from logsim.mining.settings import MiningSettings, PinSettings
    from logsim.reading import ahead, threads
    from logsim.reading.decoder import Decoder
    from logsim.reading.lines import decode_lines
    from logsim.reading.settings import InputSettings
    from logsim.state.file_state import FileState
    from logsim.state.value_tally import Probes, ValueTally

REDACTOR, MASKER = Redactor(), Masker()
WORDS = ("rye", "oat", "corn", "rice", "teff", "spelt", "wheat", "millet", "two words")

# Cython cannot raise from a `noexcept` function, and would only print the exception.
unraisable: list[BaseException | None] = []
sys.unraisablehook = lambda report: unraisable.append(report.exc_value)


SETTINGS, NOW = InputSettings(labels=("host", "team")), 1_800_000_000
CACHED, UNCACHED = (Decoder(SETTINGS, REDACTOR.redact, cached) for cached in (True, False))
THREADS, RECORD_THREADS = ahead.ReadAhead(SETTINGS, cores=3), threads.ReaderThreads(3)
ahead.HEAD, threads.FIRST_BYTES, threads.BYTES_FOR_A_CALL = 40, 0, 0  # so that the threads read even the shortest text


PINS = MessageMiner(
    MiningSettings(
        secrets=("VIP-[a-z]+",),
        pinned={
            "values": PinSettings(
                match=("<*><NUM:n> <TIME:t><*>", "<*:text> <SIZE:size>", "<*:_>"), fields=("a.b", "level")
            )
        },
    )
)
TALLY = ValueTally(Probes(PINS.rules), 3, lambda *_: ())


def check_pins(data: bytes, pattern: str, message: str) -> None:
    """Each event adds one for each of its pin's six names."""
    batch = CACHED.decode_records([data], now=NOW)
    TALLY.add(PINS.learn(batch, 0), batch)
    assert sum(sum(row[4]) for row in TALLY.take()) == 6 * len(batch)
    with suppress(ValueError):
        pins = Pins([Pin.of("pin", [pattern], (), "", "", False)])
        pins.matching(message)
        pins.covering(Shape(message))


def events_of(decoder: Decoder, *batches: EventBatch) -> list[tuple[Any, ...]]:
    """The first column is the message, and the second the origin. Frees the labels' places."""
    events = []
    for batch in batches:
        labels = [(*decoder.labels.names(label), decoder.labels.values(label)) for label in batch.labels()]
        columns = (batch.messages(), batch.origins(), labels, batch.times(), batch.sizes(), batch.sources())
        events += zip(*columns, strict=True)
    decoder.labels.keep_only(())
    return events


def check_records(data: bytes) -> list[str]:
    """Each record is counted, and the cache changes nothing. Returns the messages."""
    records: list[bytes | None] = [data, *data.split(b"\n")[:4]]
    skipped = CACHED.skipped.total()
    events = events_of(CACHED, CACHED.decode_records(records, "topic", now=NOW))
    assert len({event[1] for event in events}) + CACHED.skipped.total() - skipped >= len(records)
    assert events == events_of(UNCACHED, UNCACHED.decode_records(records, "topic", now=NOW))
    draft = RECORD_THREADS.submit(
        SETTINGS, lambda own: own.draft(own.decode_records(records, "topic", None, NOW, True))
    )
    assert events == events_of(CACHED, draft.result().adopt(CACHED))
    return list(dict.fromkeys(event[0] for event in events))


def check_file(text: str) -> None:
    """Neither the cache, the chunks nor the threads change the events."""
    size, whole = 1 + len(text) // 3, [text.encode()]
    chunks = [text[at : at + size].encode() for at in range(0, len(text), size)]
    expected = events_of(UNCACHED, *decode_lines(UNCACHED, whole, NOW))
    assert events_of(CACHED, *decode_lines(CACHED, whole, NOW)) == expected
    assert events_of(CACHED, *decode_lines(CACHED, chunks, NOW)) == expected
    assert events_of(CACHED, *decode_lines(CACHED, chunks, NOW, THREADS)) == expected


def check_mining(messages: list[str]) -> None:
    """A new miner each time, so that a failing input fails by itself. `~` takes many values, so that slots widen."""
    miner = MessageMiner(MiningSettings(capacity=10))
    varied = [message.replace("~", word) for message in messages[:1] if "~" in message for word in WORDS]
    for message in [*varied, *messages]:
        template = miner.learn_message(message, 0)
        assert template.text.isprintable(), template
        assert template.text
        if message in messages or message == varied[-1]:
            miner.rules.shown(template.current, message)


def check_sample(data: bytes) -> None:
    """Often enough for its values to recur, and with other digits, which are screened in another way."""
    pipeline = Pipeline(SETTINGS, MiningSettings(capacity=10, secrets=("VIP-[a-z]+",)))
    state = FileState(pipeline, has_history=True)
    batch = pipeline.decoder.decode_records([data] * 5 + [data.replace(b"1", b"2")], now=NOW)
    state.add(batch, pipeline.miner.learn(batch, 0))
    state.finish(())
    assert state.totals["events", ""] == len(batch)


def check_pipeline(data: bytes) -> None:
    text = data.decode(errors="replace")
    check_mining(check_records(data))
    check_file(text)
    check_sample(data)
    REDACTOR.redact(text).encode()


def check_kernel(data: bytes) -> None:
    """Mostly the compiled code, which takes many more inputs a second. A bar parts a template from a message."""
    events_of(CACHED, CACHED.decode_records([data], now=NOW))
    text = data.decode(errors="ignore")
    assert is_utf8(data) == (text.encode() == data)
    MASKER.edits_for(text)
    pattern, _, message = text.partition("|")
    slot_places(Shape(pattern), Shape(message))
    check_pins(data, pattern, message)


def main() -> None:
    target = {"kernel": check_kernel, "pipeline": check_pipeline}[sys.argv.pop(1)]

    def check(data: bytes) -> None:
        target(data[1:] * 64 if data.startswith(b"*") else data)  # to reach the limits on length
        if unraisable:
            raise AssertionError("the kernel swallowed an exception") from unraisable[0]

    atheris.Setup(sys.argv, check)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

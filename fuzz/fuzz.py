"""Sends any bytes through the decoder, the file reader and the miner. `make fuzz` runs it.

fuzz.py kernel|pipeline [libFuzzer's options] CORPUS...
"""

import sys

import atheris

with atheris.instrument_imports(include=["logsim"]):
    import logsim.events.otlp  # noqa: F401  the decoder would import it too late to be instrumented
    from logsim.events._batch import EventBatch, split_header
    from logsim.events.decoder import Decoder
    from logsim.events.lines import decode_lines
    from logsim.events.settings import InputSettings
    from logsim.masking._masks import Masker
    from logsim.masking.secrets import Redactor
    from logsim.mining._align import slot_places
    from logsim.mining._shape import Shape
    from logsim.mining.miner import MessageMiner
    from logsim.mining.settings import MiningSettings

REDACTOR, MASKER = Redactor(), Masker()
WORDS = ("rye", "oat", "corn", "rice", "teff", "spelt", "wheat", "millet", "two words")

# Cython cannot raise from a `noexcept` function, and would only print the exception.
unraisable: list[BaseException | None] = []
sys.unraisablehook = lambda report: unraisable.append(report.exc_value)


def new_decoder(quick: bool) -> Decoder:
    decoder = Decoder(InputSettings(max_services=100_000), REDACTOR.redact)
    decoder.takes_plain_lines = quick
    return decoder


QUICK, SLOW = new_decoder(quick=True), new_decoder(quick=False)


def events_of(decoder: Decoder, *batches: EventBatch) -> list[tuple[str, tuple[str, str], int]]:
    return [
        (message, decoder.labels.names(label), origin)
        for batch in batches
        for message, label, origin in zip(batch.messages(), batch.labels(), batch.origins(), strict=True)
    ]


def check_records(data: bytes) -> list[str]:
    """Each record is counted, and the quick path changes nothing. Returns the messages."""
    records: list[bytes | None] = [data, *data.split(b"\n")[:4]]
    topics, skipped = ["topic"] * len(records), QUICK.skipped.total()
    events = events_of(QUICK, QUICK.decode_records(records, topics))
    assert len({origin for _, _, origin in events}) + QUICK.skipped.total() - skipped >= len(records)
    assert events == events_of(SLOW, SLOW.decode_records(records, topics))
    return list(dict.fromkeys(message for message, _, _ in events))


def check_file(text: str) -> None:
    """Neither the quick path nor the chunks change the events."""
    size = 1 + len(text) // 3
    expected = events_of(SLOW, *decode_lines(SLOW, [text]))
    assert events_of(QUICK, *decode_lines(QUICK, [text])) == expected
    assert (
        events_of(QUICK, *decode_lines(QUICK, (text[at : at + size] for at in range(0, len(text), size)))) == expected
    )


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


def check_pipeline(data: bytes) -> None:
    text = data.decode(errors="replace")
    check_mining(check_records(data))
    check_file(text)
    REDACTOR.redact(text).encode()


def check_kernel(data: bytes) -> None:
    """Only the compiled code, which takes many more inputs a second. A bar parts a template from a message."""
    batch = QUICK.start_batch()
    batch.add_plain_records([data], [""])
    text = data.decode(errors="ignore")
    batch.add_plain_lines(text.encode(), 0)
    batch.messages()
    split_header(text, 0)
    MASKER.edits_for(text)
    pattern, _, message = text.partition("|")
    slot_places(Shape(pattern), Shape(message))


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

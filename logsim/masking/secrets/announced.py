"""Hands each announced value to the code that judges its kind."""

from collections.abc import Iterable, Iterator

from logsim.masking.edits import Edit
from logsim.masking.secrets.causes import names_object
from logsim.masking.secrets.credentials import named_secret
from logsim.masking.secrets.personal import announced_text
from logsim.masking.secrets.rules import TEXT
from logsim.scan.secret_names import Kind

MAX_JUDGED = 100  # in one text. What lies beyond is masked unread, which bounds the time.

Announced = tuple[int, int, int, int]  # the kind, the form, where the key stops, and where the value starts


def mask_announced(text: str, values: Iterable[Announced]) -> Iterator[Edit]:
    done = 0
    for count, (kind, form, key_stop, start) in enumerate(values):
        if key_stop < done:  # inside what is already masked
            continue
        if count >= MAX_JUDGED:
            yield start, len(text), TEXT
            return
        if names_object(text, key_stop):
            continue
        judge = named_secret if kind <= Kind.SECRET_IF_LAST else announced_text
        for edit in judge(text, kind, form, key_stop, start):
            # A bare secret may end before the value of a key inside it does: `token=password="a b"`.
            done = edit[1] if edit[2] == TEXT or text[start] in "[{" else done
            yield edit

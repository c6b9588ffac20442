"""The page in a browser, on a state folder that a test writes."""

import itertools
import os
import re
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from flask import Flask
from playwright.sync_api import Locator, Page, expect

from logsim.daemon.kafka.log_reader import GONE
from logsim.query.deployment import Replicas
from logsim.query.examples import Example, Pointer
from logsim.query.meaning.source import Meaning
from logsim.web.http import serving
from logsim.web.page import add_page
from logsim.web.settings import HttpSettings
from tests.support.state import MARKUP, state_in

WIDE = {"viewport": {"width": 1500, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}


class Site:
    """The daemon's server without its consumer. `examples` stands in for Kafka."""

    def __init__(self, folder: Path, meaning: Meaning | None = None) -> None:
        self.folder, self._meaning = folder, meaning
        self.examples = [
            Example("shop", 0, 7, message=MARKUP, text=f"INFO {MARKUP}"),
            Example("shop", 0, 1, problem=GONE),
        ]
        self.url = ""

    def examples_at(self, template: object, pointers: list[Pointer]) -> list[Example]:
        return self.examples if pointers else []

    @contextmanager
    def served(self) -> Iterator[Self]:
        app, settings = Flask("logsim", static_folder=None), HttpSettings(listen="127.0.0.1:0", examples=True)
        add_page(app, settings, Replicas(self.folder, meaning=self._meaning), self)
        with serving(app, settings) as self.url:
            yield self

    def count(self, lines: Iterable[str], service: str = "shop", ago: float = 0, **settings: object) -> None:
        with state_in(self.folder, **settings) as state:
            state.count(lines, time.time() - ago, service)

    @contextmanager
    def streaming(self, lines: Callable[[], Iterable[str]], service: str = "shop") -> Iterator[Callable[[], None]]:
        """Counts `lines()` ten times a second. Yields a function that waits until it has done so once more."""
        done, counted = threading.Event(), threading.Event()

        def write() -> None:
            with state_in(self.folder) as state:
                while not done.wait(0.1):
                    state.count(lines(), time.time(), service)
                    counted.set()

        def wait() -> None:
            counted.clear()
            assert counted.wait(30)

        with ThreadPoolExecutor(1) as thread:
            job = thread.submit(write)
            try:
                yield wait
            finally:
                done.set()
            job.result()


def distinct_lines(count: int) -> list[str]:
    """No two have a word in common, so each is a template."""
    syllables = [consonant + vowel for consonant in "klmnprstvz" for vowel in "aiou"]
    words = ("".join(pair) for pair in itertools.product(syllables, repeat=2))
    return [f"{word}n {word}l {word}r" for word in itertools.islice(words, count)]


def rows(page: Page) -> Locator:
    return page.locator("tbody tr:visible")


def row(page: Page, text: str) -> Locator:
    return rows(page).filter(has=page.locator("a", has_text=text))


def texts(page: Page) -> Locator:
    return page.locator("tbody a:visible")


def fact(page: Page, term: str) -> Locator:
    return page.locator(f"#facts dt:text-is('{term}') + dd")


def refresh(page: Page) -> None:
    """As when the reader comes back to the tab. It saves waiting for the next poll."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def run_as_printed(command: Locator, **environment: str) -> str:
    expect(command).to_contain_text("logsim")
    program = [sys.executable, "-m", *shlex.split(command.inner_text())]
    return subprocess.run(program, env=os.environ | environment, capture_output=True, text=True, check=True).stdout


def number_in(text: str) -> int:
    return int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))


def seconds_from(shown: str, wanted: float) -> float:
    """How far the first time of day in the text is from `wanted`. The tests' browser is in UTC."""
    hour, minute, second = re.search(r"(\d\d):(\d\d)(?::(\d\d))?", shown).groups(0)
    there = datetime.fromtimestamp(wanted, UTC).replace(hour=int(hour), minute=int(minute), second=int(second))
    return abs((there.timestamp() - wanted + 43200) % 86400 - 43200)


def is_on_top(locator: Locator) -> bool:
    """Whether its middle is in the window, with nothing over it."""
    return locator.evaluate(
        """node => {
            const {x, y, width, height} = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


def is_cut(locator: Locator) -> bool:
    return locator.evaluate(
        "node => node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1"
    )

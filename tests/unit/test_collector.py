import re
import subprocess

import pytest

from logsim.state.database import writing
from logsim.web.collector import CATALOGUE
from tests.support import ROOT, require_tool
from tests.support.books import Books


@pytest.fixture
def scrape(tmp_path):
    with writing(tmp_path) as connection:

        def scrape(*lines: str | bytes, **settings: object) -> Books:
            books = Books(connection, 100, metrics__hold_new=0, **settings)
            books.count(lines, 100)
            books.checkpoint(101)
            return books

        yield scrape


def of(books: Books, name: str) -> list[tuple[dict[str, str], float]]:
    return [(sample.labels, sample.value) for sample in books.metrics() if sample.name == name]


def test_a_templates_series_carry_its_id_service_and_level(scrape):
    books = scrape(*(f'{{"service": "till", "level": "error", "msg": "card {n} declined"}}' for n in (1, 2)))
    (template,) = books.pipeline.miner.index
    named = {"template_id": template.id}
    assert of(books, "logsim_template_events_total") == [(named | {"service": "till", "level": "error"}, 2)]
    assert of(books, "logsim_template_info") == [(named | {"template": "card <NUM> declined"}, 1)]
    assert of(books, "logsim_template_first_seen_timestamp_seconds") == [(named, 100)]


def test_a_pinned_template_has_its_name(scrape):
    books = scrape("card 7 declined", mining__pinned={"declined": "card <NUM> declined", "unseen": "never comes"})
    assert [labels["name"] for labels, _ in of(books, "logsim_template_name_info")] == ["declined"]


def test_a_long_template_is_shortened_in_the_middle(scrape):
    books = scrape("the start " + "überall and elsewhere " * 15 + "the cause")
    ((labels, _),) = of(books, "logsim_template_info")
    assert len(labels["template"]) == 256
    assert re.fullmatch("the start .*….* the cause", labels["template"])


def test_promtool_accepts_a_scrape_of_awkward_text(scrape):
    books = scrape(
        'say "hi" to C:\\temp', b"bad \xff\xed\xa0\x80 bytes", '{"msg": "a \\ud83d b", "service": "x\\udc00"}'
    )
    assert len(of(books, "logsim_template_info")) == 3
    command = [require_tool("promtool"), "check", "metrics"]
    checked = subprocess.run(command, input=books.exposition().encode(), capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")


def test_the_catalogue_is_what_is_exposed_and_what_the_manual_lists(scrape):
    exposed = dict(re.findall(r"(?m)^# TYPE (\w+) (\w+)", scrape().exposition()))
    listed = re.findall(r"(?m)^\| `(logsim_\w+)` \| (\w+) \|", (ROOT / "docs/metrics.md").read_text())
    assert exposed.keys() == CATALOGUE.keys()
    assert dict(listed) == exposed


def test_the_manual_names_every_reason(scrape):
    reasons = {sample.labels["reason"] for sample in scrape().metrics() if "reason" in sample.labels}
    manual = (ROOT / "docs/metrics.md").read_text()
    assert {reason for reason in reasons if f"`{reason}`" not in manual} == set()

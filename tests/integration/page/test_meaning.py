"""The page of a daemon that has meaning on."""

import time

from playwright.sync_api import expect

from logsim.query.meaning.local import LocalMeaning
from logsim.query.meaning.settings import MeaningSettings
from tests.support.meaning import install_encoder
from tests.support.page import Site, row, texts
from tests.support.state import state_in

OLD, NEW = "Payment accepted", "Charge succeeded"


class ForEachThread:
    """The server asks from many threads, and a `LocalMeaning` serves one."""

    def __getattr__(self, name):
        return getattr(LocalMeaning(MeaningSettings(enabled=True)), name)


def test_search_detail_and_changes_follow_meaning(visit, monkeypatch, tmp_path):
    install_encoder(monkeypatch, tmp_path)
    with state_in(tmp_path) as state:
        for ago in range(150, -1, -1):
            state.count(["INFO Cart viewed", f"INFO {OLD if ago > 20 else NEW}"] * 20, time.time() - 60 * ago)
    with Site(tmp_path, ForEachThread()).served() as site:
        page = visit(site.url)
        page.get_by_label("Search").fill(OLD)
        expect(texts(page)).to_have_text([OLD, NEW])  # though NEW is new, and would come first
        expect(row(page, NEW)).to_contain_text("similar in meaning")
        page.get_by_role("link", name="Changes").click()
        expect(row(page, NEW)).to_contain_text(f"may be a rewording of: {OLD}")
        row(page, NEW).locator("a").click()
        expect(page.locator("#related a")).to_have_text([OLD])

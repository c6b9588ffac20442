"""Brings what a miner has learned into line with new rules."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from logsim.kernel.mining import Template

if TYPE_CHECKING:
    from logsim.mining.miner import MessageMiner


def settle_pins(miner: "MessageMiner", unpinned: Iterable[Template]) -> None:
    """Each pin supersedes the templates that it covers, and lets go of those that it no longer does.

    One that is let go keeps its first-seen time. Its counts have been merged, and stay where they are.
    """
    index = miner.index
    for template in list(index) if miner.pinned else ():
        if covering := miner.pin_covering(template.shape):
            index.supersede(template, covering)
    for pinned in (*miner.pinned.values(), *unpinned):
        for narrow in index.predecessors(pinned):
            if not (narrow.removed or narrow.is_forgotten) and miner.pin_covering(narrow.shape) is not pinned:
                index.remove(narrow)
                miner.adopt(narrow.text, narrow.first_seen, pinned.last_seen)


def forget_secrets(miner: "MessageMiner") -> int:
    """A template that shows a secret becomes a bare id, superseded by its masked text. Returns how many did."""
    index, leaks = miner.index, miner.rules.leaks
    shown = {
        template: text for template in index.by_id.values() if (text := leaks.masked(template.text)) != template.text
    }
    for template, text in shown.items():
        if template in index.live:
            masked = miner.adopt(text, template.first_seen, template.last_seen).current
            if template in index.live and masked is not template:
                index.supersede(template, masked)
    for template in shown:
        if template.removed:
            continue
        if template.current in shown:  # it covers its own masked text
            index.remove(template)
        else:
            index.forget(template)
    return len(shown)

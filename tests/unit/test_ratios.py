"""A ratio of ready to wanted says how things went, and a counter does not. The lines are made up and model-labelled."""

import pytest

from logsim import Miner
from tests.support.templates import NAMES, each, templates_of

NEAR_A_READY_WORD = [
    *("oven ready @/#", "oven readyReplicas=@/#", "@/# ovens are available", "checks passed: @ out of #"),
    *("@ of # updated replicas are healthy", "@ / # healthy", "rollout progress: @/# ready", "烤箱就绪 @/#"),
]
WITH_A_STATE = [
    *("pod web @/# Running", "pod web Running @/#", "pod web (@/#) Running", "pod web @/# status=Running"),
    *("pod batch @/# Running", "nightly-task @/# Running", "pod web @/# Pending", "@/# Running restarts=none"),
    *("@/# up", "backends up: @/#", "@ of # kafka brokers are up", "@/# node(s) up", "checks @/# OK"),
    *("replicas=@/#", "web has @/# replicas", "@/# copies in sync", "connected to @/# peers", "active nodes @/#"),
    *("@/# members active", "retrying: @/# nodes up", "节点在线 @/#", "@/# 个节点正常", "副本数：@/#"),
]
AS_TWO_COUNTS = [
    *("web ready=@ desired=#", "web replicas=# availableReplicas=@", "web desiredCount=# runningCount=@"),
    *("web: # desired | @ available", "web healthy: @, total: #", "期望副本 #，就绪副本 @"),
]


@pytest.mark.parametrize("text", [*NEAR_A_READY_WORD, *WITH_A_STATE, *AS_TWO_COUNTS])
def test_none_some_and_all_ready_are_three_templates(text):
    """Most pairs have the layout of an earlier one, so they meet its entry in the cache."""
    miner = Miner()
    ratios = {
        "0": [(0, 3), (0, 12)],
        "<SOME>": [(2, 3), (9, 12), (11, 12)],
        "<NUM>": [(3, 3), (2, 2), (12, 12), (11, 11), (0, 0)],
    }
    for slot, pairs in [*ratios.items()] * 2:
        for ready, total in pairs:
            match = miner.learn(text.replace("@", str(ready)).replace("#", str(total)))
            assert match.template == text.replace("@", slot).replace("#", "<NUM>")
    assert len(miner.templates) == 3


def test_widening_keeps_the_three_apart():
    lines = [f"pod {name} {ready}/2 Running" for ready in (2, 1, 0) for name in NAMES]
    assert templates_of(lines) == each("pod <*> @/<NUM> Running", [0, "<NUM>", "<SOME>"])


@pytest.mark.parametrize("text", ["@/3 nodes down", "failed: @/3", "@ of 3 checks failed", "@/3 个节点离线"])
def test_a_ratio_of_failures_is_zero_or_not(text):
    assert templates_of(each(text, [2, 0, 3, 1])) == each(text.replace("3", "<NUM>"), [0, "<NUM>"])


@pytest.mark.parametrize(
    "text",
    [
        *("baked tray @/3", "step @/3", "attempt @ of 3", "attempt @/3 succeeded", "attempt @/3 failed"),
        *("try #@/3 ok", "db not ready, retrying (@/3)", "not ready after @/3 attempts", "Running @/3 migrations"),
        *("[@/3] Running migrations", "[@/3] Setting up tools", "@/3 files backed up", "draining nodes @/3"),
        *("baked @/3 trays, lights up", "pool @/3 connections active", "第@/3批处理成功", "重试 @/3 成功"),
        *("ready since @/3/27", "ready since 1/@/2", "up since @/3", "server up on @/3", "0@/03 server up"),
        *("route 10.0.0.0/2@ up", "route 10.0.0.@/2 up", "GET /pods/@/3 up", "port @/3 is up"),
        *("worker @ ready, total 3", "ready=@ failedTotal=3", "available=@ total=3000000"),
    ],
)
def test_other_ratios_are_ordinary_numbers(text):
    assert len(templates_of(each(text, [0, 1, 2, 3]))) == 1

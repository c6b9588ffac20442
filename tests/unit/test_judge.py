"""The judge of outcomes."""

import pytest

from logsim.rules.outcomes import Verdict, judge


@pytest.mark.parametrize(
    ("key", "failure", "success"),
    [
        ("rc", "2", "0"),
        ("exitCode", "255", "0"),
        ("allowed", "false", "true"),
        ("crashed", "true", "false"),
        ("failed_jobs", "3", "0"),
        ("pod.phase", "CrashLoopBackOff", "Running"),
        ("payment", "declined", "card"),
        ("是否成功", "否", "是"),
    ],
)
def test_a_failure_is_told_from_success(key, failure, success):
    assert (judge(key, failure), judge(key, success)) == (Verdict.FAILED, Verdict.NONE)

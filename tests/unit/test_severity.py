"""What a template's words say about a line that has no level."""

import pytest

from logsim.detection.severity import DISASTER, WARNING, severity


@pytest.mark.parametrize(
    "text",
    [
        "panic: index out of range",
        "write <PATH>: no space left on device",
        "java.lang.OutOfMemoryError: heap",
        "worker <NUM> crashed, no errors logged",
        "服务panic了",
    ],
)
def test_a_disaster(text):
    assert severity("unknown", text) == DISASTER


@pytest.mark.parametrize(
    "text",
    [
        "error: none of the hosts answered",
        "GET /orders timeout",
        "I/O error",
        "open <PATH>: No such file or directory",
        "probe done healthy=false",
        "process exited with code 137",
        "连接数据库失败",
    ],
)
def test_a_failure(text):
    assert WARNING <= severity("unknown", text) < DISASTER


@pytest.mark.parametrize(
    "text",
    [
        "Job finished with 0 errors",
        "<NUM> passed, 0 failed",
        "Backup completed without errors",
        "No corruption detected",
        "GET /api/crash-reports HTTP/<NUM>",
        "container exited OOMKilled=false",
        "request done error=null took=<TIME>",
        "检查完成 未发现异常",
    ],
)
def test_a_word_of_failure_that_states_none(text):
    assert severity("unknown", text) < WARNING

import json
from datetime import UTC, datetime

import pytest

from benchmarks.outages import score, shipper

NOON = datetime(2030, 3, 2, 12, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("printed", "recorded"),
    [
        ('{"time":"2030-03-02T12:00:01.250000123Z"}', '{"time":"2030-03-01T12:00:07.500000Z"}'),
        ("2030-03-02 12:00:01,250 INFO [shop] Open", "2030-03-01 12:00:07,500 INFO [shop] Open"),
        ("2030-03-02 12:00:01.250 UTC [7] LOG:  ready", "2030-03-01 12:00:07.500 UTC [7] LOG:  ready"),
        ("7:M 02 Mar 2030 12:00:01.250 * Ready", "7:M 01 Mar 2030 12:00:07.500 * Ready"),
        ('{"level":30,"time":1898683201250}', '{"level":30,"time":1898596807500}'),
        ("2030/03/02 12:00:01 [notice] 7#7: exit", "2030/03/01 12:00:12 [notice] 7#7: exit"),
        ('- [02/Mar/2030:12:00:01 +0000] "GET /" 200 0.004', '- [01/Mar/2030:12:00:12 +0000] "GET /" 200 0.004'),
        ("[2030-03-02 12:00:01 +0000] [7] [INFO] Up", "[2030-03-01 12:00:12 +0000] [7] [INFO] Up"),
    ],
)
def test_a_line_is_moved_to_the_fast_clock(printed, recorded, tmp_path, monkeypatch):
    with (tmp_path / "recording").open("w") as output, monkeypatch.context() as patch:
        patch.setattr(shipper.time, "time", lambda: NOON)
        recorder = shipper.Shipper(output)
        patch.setattr(shipper.time, "time", lambda: NOON + 2)
        recorder.follow("shop", [printed + "\n"])
    record = json.loads((tmp_path / "recording").read_text())
    assert record == {"service": "shop", "time": "2030-03-01T12:00:12+00:00", "log": recorded}


def test_an_incident_counts_for_one_fault_and_only_when_it_begins_near_it(tmp_path, monkeypatch, capsys):
    def at(seconds):
        return datetime.fromtimestamp(NOON + seconds, UTC).isoformat()

    def blaming(*services, start=0):
        return {"start": NOON + start, "suspects": [{"service": service} for service in services]}

    faults = [
        {"fault": "kill db", "blame": ["db"], "start": at(start), "end": at(start + 30)} for start in (0, 60, 600)
    ]
    (tmp_path / "faults.json").write_text(json.dumps(faults))
    (tmp_path / "recording.jsonl").write_text(json.dumps({"time": at(0)}))
    reports = {"diff": blaming("api", "db"), "incidents": {"incidents": [blaming("db"), blaming("db", start=700)]}}
    monkeypatch.setattr(score, "_logsim", lambda command, *files: reports[command])

    score.score(tmp_path)

    assert capsys.readouterr().out.endswith("| right, of 3 | | 0 | 0 | 1 |\n\n1 other incidents\n")

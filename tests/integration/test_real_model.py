"""The default model, downloaded by name: in a command, in the library and in the daemon's second process."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest

from logsim import FingerprintIndex, hamming, semantic_hash
from logsim.query.meaning.hashing import load_encoder
from logsim.query.meaning.settings import DEFAULT_MODEL
from tests.support import TOOLS, require
from tests.support.daemon import DaemonProcess

DISK = ["Append returned ENOSPC", "No space left on device", "写入失败，磁盘已满"]
CAR = "轿车驶入停车场"
OTHERS = ["Visitor signed in", "Weekly mail was sent", "订单已经发货", "Certificate renewed", CAR]


def test_the_real_model_finds_templates_by_meaning(broker, tmp_path):
    env = {"HF_HUB_CACHE": str(TOOLS / "models"), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def listed(*arguments):
        command = [sys.executable, "-m", "logsim", *arguments, "-o", "json"]
        lines = "\n".join(DISK + OTHERS)
        done = subprocess.run(command, input=lines, capture_output=True, encoding="utf-8", env=os.environ | env)
        require("cannot download" not in done.stderr, f"needs to download {DEFAULT_MODEL} from Hugging Face")
        assert done.returncode == 0, done.stderr
        return [row["template"] for row in json.loads(done.stdout)["templates"]]

    assert set(listed("mine", "-", "--like", "disk space")[:3]) == set(DISK)

    folder = str(max(TOOLS.glob(f"models/*{DEFAULT_MODEL.partition('/')[2]}/snapshots/*"), key=os.path.getmtime))
    # The first values that sentence-transformers gives.
    vectors = load_encoder(folder).model_vectors(["no space left on device", "磁盘空间不足"])
    expected = [0.0497, 0.0524, 0.0697, -0.0002, 0.0298, 0.042, -0.03, 0.0564]
    assert vectors[:, :4].ravel() == pytest.approx(expected, abs=0.001)

    index = FingerprintIndex()
    for text in ("轿车", "天气", "banana"):
        index.add(text, semantic_hash(text, model=folder))
    for text in ("汽车", "automobile"):
        assert [key for key, _ in index.near(semantic_hash(text, model=folder), 80)] == ["轿车"]
    with pytest.raises(ValueError, match="same model and settings"):
        hamming(semantic_hash("汽车", 64, folder), semantic_hash("汽车", 128, folder))

    broker.produce(topic := broker.create_topic(partitions=1), DISK + OTHERS)
    config = {"meaning": {"enabled": True}}
    with DaemonProcess(broker.address, topic, tmp_path / "state", config=config, env=env) as daemon:

        def first(search):
            rows = json.loads(daemon.get(f"/api/templates?{urlencode({'like': search})}"))["templates"]
            return rows and rows[0]["template"]

        daemon.wait_for(lambda: first("a car entered the garage") == CAR, "a search by meaning")
        env["LOGSIM_MEANING_MODEL"] = str(tmp_path)  # no model, so only the daemon's can answer
        assert listed("templates", "--url", daemon.url, "--like", "用户登录")[0] == OTHERS[0]
        if (maps := Path(f"/proc/{daemon.process.pid}/maps")).exists():
            assert "sentencepiece" not in maps.read_text()
        assert daemon.stop() == 0 and "Traceback" not in daemon.log

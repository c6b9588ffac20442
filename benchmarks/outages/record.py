"""Sends customers to the shop while it is broken in one way after another."""

import json
import tempfile
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from random import Random

from benchmarks.outages.faults import FAULTS, HALVES, plan, to_blame
from benchmarks.outages.shipper import SPEED, Shipper
from benchmarks.outages.system import PORTS, System

# Real seconds, for 10, 2 and 3 minutes of the recording.
OPENING, FAULT, CALM = 600 / SPEED, 120 / SPEED, 180 / SPEED
REQUESTS_PER_SECOND = 4
ROUTES = {"GET /api/products/{}": 45, "POST /api/cart/{}": 18, "POST /api/checkout/{}": 35, "GET /favicon.ico": 2}


def record(half: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shipper, done, faults = Shipper((folder / "recording.jsonl").open("w")), threading.Event(), []
    with tempfile.TemporaryDirectory() as scratch:
        system = System(Path(scratch), f"127.77.{HALVES.index(half)}", shipper)
        try:
            system.install()
            system.start_all()
            threading.Thread(target=_send_customers, args=(system.hosts["gateway"], done)).start()
            time.sleep(OPENING)
            for kind, service in plan(half):
                start = shipper.now().isoformat()
                FAULTS[kind](system, service, FAULT)
                times = {"start": start, "end": shipper.now().isoformat()}
                time.sleep(CALM)
                faults.append({"fault": f"{kind} {service}", "blame": to_blame(kind, service), **times})
                (folder / "faults.json").write_text(json.dumps(faults, indent=1))
        finally:
            done.set()
            shipper.close()
            system.kill_all()


def _send_customers(host: str, done: threading.Event) -> None:
    """Customers come at random, and do not wait for one another."""
    random = Random(host)
    while not done.wait(random.expovariate(REQUESTS_PER_SECOND)):
        [route] = random.choices(list(ROUTES), list(ROUTES.values()))
        method, path = route.format(random.randint(1, 208)).split()  # a few are not in the stock
        threading.Thread(target=_request, args=(host, method, path), daemon=True).start()


def _request(host: str, method: str, path: str) -> None:
    with closing(HTTPConnection(host, PORTS["gateway"], timeout=10)) as connection, suppress(OSError, HTTPException):
        connection.request(method, path, headers={"User-Agent": "shop-app/4.2"})
        connection.getresponse().read()

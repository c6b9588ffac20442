"""Starts and stops the shop's seven programs, each on a loopback address of its own."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from string import Template

import psutil

from benchmarks.outages.shipper import Shipper

SOURCES = Path(__file__).with_name("services")
SECRET = "first-secret"
# In the order in which they start.
PORTS = {
    "postgres": 5432,
    "redis": 6379,
    "payments": 4000,
    "inventory": 5000,
    "orders": 8080,
    "storefront": 3000,
    "gateway": 8000,
}
# Who calls whom, and by what host name. The others are called by their address.
CALLS: dict[str, dict[str, str | None]] = {
    "gateway": {"storefront": None},
    "storefront": {"redis": "redis.shop.localhost", "orders": "orders.shop.localhost", "inventory": None},
    "orders": {"inventory": "inventory.shop.localhost", "payments": None},
    "inventory": {"postgres": "db.shop.localhost"},
}
COMMANDS = {
    "postgres": "postgres -D data -h {host} -p {port} -k {folder}/data -F -c log_min_duration_statement=250",
    "redis": "redis-server --bind {host} --port {port} --requirepass {secret} --save 50 1",
    "payments": "node payments.js",
    "inventory": "{python} -m gunicorn --bind {host}:{port} --threads 8 --access-logfile - inventory:app",
    "orders": "./orders",
    "storefront": "node storefront.js",
    "gateway": "nginx -e stderr -p . -c gateway.conf",
}
SCHEMA = f"""
    CREATE ROLE shop LOGIN PASSWORD '{SECRET}';
    CREATE TABLE stock AS SELECT sku, (sku - 1) * 500 AS units FROM generate_series(1, 200) AS sku;
    GRANT ALL ON stock TO shop;
"""
DATABASE_USER = "nobody" if os.getuid() == 0 else None  # PostgreSQL refuses to run as root


class System:
    def __init__(self, folder: Path, network: str, shipper: Shipper) -> None:
        self.folder = folder
        self.hosts = {service: f"{network}.{number}" for number, service in enumerate(PORTS, 10)}
        self._shipper = shipper
        self._running: dict[str, subprocess.Popen[str]] = {}

    def install(self) -> None:
        shutil.copytree(SOURCES, self.folder, dirs_exist_ok=True)
        self.folder.chmod(0o755)  # for the users of PostgreSQL and nginx
        self.run("go", "build", "orders.go")
        self.run("npm", "install", "--no-audit", "--no-fund")
        names = [f"{self.hosts[callee]} {name}\n" for calls in CALLS.values() for callee, name in calls.items() if name]
        (self.folder / "hosts").write_text("".join(names))
        (self.folder / "data").mkdir()
        if DATABASE_USER:
            shutil.chown(self.folder / "data", DATABASE_USER)
        options = ("--no-sync", "--auth-host=scram-sha-256", "--auth-local=trust")
        self.run("initdb", "data", "-U", "postgres", *options, user=DATABASE_USER)
        for service in PORTS:
            (self.folder / f"{service}.key").write_text(SECRET)

    def start_all(self) -> None:
        for service in PORTS:
            self.start(service)
            if service == "postgres":
                while subprocess.run(["pg_isready", "-q", "-U", "postgres", "-h", self.folder / "data"]).returncode:
                    time.sleep(0.2)
                self.sql(SCHEMA)

    def start(self, service: str, wrong_ports: dict[str, int] | None = None) -> None:
        """Returns when the service listens."""
        host, port, ports = self.hosts[service], PORTS[service], PORTS | (wrong_ports or {})
        socket.create_server((host, port)).close()  # raises if another program has the port
        settings = {"LISTEN": f"{host}:{port}", "SECRET": SECRET}
        for callee, name in CALLS.get(service, {}).items():
            settings[callee.upper()] = f"{name or self.hosts[callee]}:{ports[callee]}"
        if service == "gateway":
            template = Template((SOURCES / "nginx.conf").read_text())
            (self.folder / "gateway.conf").write_text(template.safe_substitute(settings))
        if service in CALLS:  # nss_wrapper answers for the host names, so that no name server is asked
            settings |= {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": "hosts", "GODEBUG": "netdns=cgo"}
        values = {"host": host, "port": port, "secret": SECRET, "python": sys.executable, "folder": self.folder}
        process = self._running[service] = subprocess.Popen(
            [word.format_map(values) for word in COMMANDS[service].split()],
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "TZ": "UTC", **settings},
            user=DATABASE_USER if service == "postgres" else None,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        threading.Thread(target=self._shipper.follow, args=(service, process.stdout), daemon=True).start()
        while not self._listens(service):
            if process.poll() is not None:
                raise RuntimeError(f"{service} did not start; its output is in the recording")
            time.sleep(0.1)

    def processes(self, service: str) -> list[psutil.Process]:
        parent = psutil.Process(self._running[service].pid)
        return [parent, *parent.children(recursive=True)]

    def stop(self, service: str) -> None:
        self._running[service].terminate()
        self._running.pop(service).wait()

    def kill(self, service: str) -> None:
        for process in self.processes(service):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._running.pop(service).wait()

    def kill_all(self) -> None:
        for service in [service for service, process in self._running.items() if process.poll() is None]:
            self.kill(service)

    def sql(self, statements: str) -> None:
        self.run("psql", "-h", str(self.folder / "data"), "-U", "postgres", "-c", statements)

    def run(self, *command: str, user: str | None = None) -> None:
        environment = os.environ | {"TZ": "UTC"}  # initdb takes the zone of the server's log from here
        subprocess.run(command, cwd=self.folder, user=user, env=environment, stdout=subprocess.DEVNULL, check=True)

    def _listens(self, service: str) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((self.hosts[service], PORTS[service])) == 0

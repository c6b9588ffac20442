"""Adds the page and its API to the server, where the settings allow them."""

from pathlib import Path

from flask import Flask, Response, send_from_directory
from werkzeug.exceptions import HTTPException, NotFound

from logsim.query.deployment import Replicas
from logsim.query.examples import LogReader
from logsim.web.api import create_api, json_response
from logsim.web.replica_api import create_replica_api
from logsim.web.settings import HttpSettings

STATIC = Path(__file__).with_name("static")
# Not left to the system's table of types: under nosniff, a wrong entry there would stop the page.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def _static(name: str = "index.html") -> Response:
    return send_from_directory(STATIC, name, mimetype=_TYPES.get(Path(name).suffix))


def _switched_off(_: str = "") -> Response:
    raise NotFound("the page is off; set http.page to true to serve it on this address")


def _as_json(error: HTTPException) -> Response:
    response = json_response({"error": error.description}, error.code or 500)
    response.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
    return response


def add_page(app: Flask, settings: HttpSettings, replicas: Replicas, log_reader: LogReader, brokers: str = "") -> None:
    """The page names `brokers` in the commands that it suggests."""
    app.register_error_handler(HTTPException, _as_json)
    if not settings.serves_page:
        app.add_url_rule("/", "page", _switched_off)
        app.add_url_rule("/api/<path:_>", "api", _switched_off, methods=["GET", "POST"])
        return
    app.add_url_rule("/", "page", _static)
    app.add_url_rule("/static/<path:name>", "files", _static)
    facts = {"brokers": brokers, "token": bool(settings.token), "meaning": replicas.meaning is not None}
    app.register_blueprint(create_api(replicas, log_reader if settings.examples else None, facts))
    app.register_blueprint(create_replica_api(replicas))

"""Serves `query/remote.py`: peers ask about this replica, and commands with --url about the whole group."""

import threading

import msgspec
from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest, NotFound, UnsupportedMediaType

from logsim.query.deployment import Replicas
from logsim.query.group import Group
from logsim.query.remote import MEDIA_TYPE, MEMBERS_HEADER, REQUESTS, digest_of, encode, signature
from logsim.web.limits import MAX_FOR_COMMANDS, MAX_FOR_PEERS, limited_by


def create_replica_api(replicas: Replicas) -> Blueprint:
    api = Blueprint("replica_api", __name__, url_prefix="/api")
    scopes = {
        "replica": (replicas.alone(), threading.Semaphore(MAX_FOR_PEERS)),
        "group": (replicas, threading.Semaphore(MAX_FOR_COMMANDS)),
    }

    @api.post("/<any(replica, group):scope>/<name>")
    def ask(scope: str, name: str) -> Response:
        if name not in REQUESTS:
            raise NotFound("this release of logsim does not know that request")
        if request.mimetype != MEDIA_TYPE:  # which a browser does not send for another site
            raise UnsupportedMediaType(f"a request must be {MEDIA_TYPE}")
        try:
            arguments = signature(name).arguments.decode(request.get_data())
        except msgspec.DecodeError as error:
            raise BadRequest(f"the request is not that of this release of logsim ({error})") from None

        def respond(group: Group) -> Response:
            body = encode(getattr(group, name)(*arguments))
            return Response(body, headers={MEMBERS_HEADER: digest_of(group.members())}, mimetype=MEDIA_TYPE)

        asked, semaphore = scopes[scope]
        with limited_by(semaphore):
            return asked.ask(respond)

    return api

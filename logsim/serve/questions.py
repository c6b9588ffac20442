"""Answers `query/remote.py`: peers ask about this replica, and commands with --url about the whole group."""

import threading

import msgspec
from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest, NotFound, UnsupportedMediaType

from logsim.query.deployment import Replicas
from logsim.query.remote import MEDIA_TYPE, MEMBERS_HEADER, QUESTIONS, digest_of, encode, signature
from logsim.query.replica import Replica
from logsim.serve.limits import MAX_FOR_COMMANDS, MAX_FOR_PEERS, limited_by


def create_questions(replicas: Replicas) -> Blueprint:
    questions = Blueprint("questions", __name__, url_prefix="/api")
    scopes = {
        "replica": (replicas.alone(), threading.Semaphore(MAX_FOR_PEERS)),
        "group": (replicas, threading.Semaphore(MAX_FOR_COMMANDS)),
    }

    @questions.post("/<any(replica, group):scope>/<question>")
    def ask(scope: str, question: str) -> Response:
        if question not in QUESTIONS:
            raise NotFound("this release of logsim does not know that question")
        if request.mimetype != MEDIA_TYPE:  # which a browser does not send for another site
            raise UnsupportedMediaType(f"a question must be {MEDIA_TYPE}")
        try:
            arguments = signature(question).arguments.decode(request.get_data())
        except msgspec.DecodeError as error:
            raise BadRequest(f"the question is not that of this release of logsim ({error})") from None

        def answer(replica: Replica) -> Response:
            body = encode(getattr(replica, question)(*arguments))
            return Response(body, headers={MEMBERS_HEADER: digest_of(replica.members())}, mimetype=MEDIA_TYPE)

        asked, semaphore = scopes[scope]
        with limited_by(semaphore):
            return asked.ask(answer)

    return questions

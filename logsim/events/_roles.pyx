"""The loops over structured records and their fields."""

cimport cython
from libc.limits cimport INT_MAX

from logsim.events._batch cimport EventBatch

import msgspec

from logsim.events.levels import level_of

JSON_ERRORS = (msgspec.DecodeError, UnicodeError, RecursionError)

cdef enum:
    MOST_ROLES = 16

cdef struct Ranks:
    int[MOST_ROLES] best

cdef Ranks NO_RANKS
NO_RANKS.best = [INT_MAX for _ in range(MOST_ROLES)]
cdef list role_names = ["message"]


@cython.final
cdef class Field:
    """A key that may play a role, and the keys below it. Of two fields with one role, the lower rank wins."""

    cdef str role
    cdef int role_number, rank
    cdef readonly dict children

    def __cinit__(self):
        self.children = {}

    def give_role(self, str role not None, int rank):
        if role not in role_names:
            if len(role_names) == MOST_ROLES:
                raise ValueError("too many roles")
            role_names.append(role)
        self.role, self.role_number, self.rank = role, role_names.index(role), rank

    def roles_below(self, dict values not None):
        """The value for each role that `values` play, and the rank of the message."""
        cdef Ranks ranks = NO_RANKS
        cdef dict roles = {}
        self.collect(values, roles, &ranks)
        return roles, ranks.best[0]

    cdef int collect(self, value, dict roles, Ranks* ranks) except -1:
        if type(value) is dict:
            for key, inner in (<dict>value).items():
                if (field := self.children.get(key)) is not None:
                    (<Field?>field).collect(inner, roles, ranks)
            return 0
        if self.role is None or self.rank >= ranks.best[self.role_number]:
            return 0
        if type(value) is float and value.is_integer():  # as a shipper's Lua or JavaScript filter leaves a status
            value = int(value)
        elif value is False and self.role == "success":
            value = "false"
        if type(value) is str or type(value) is int and self.role != "message":
            if self.role == "level":
                value = level_of(value) or ""
            if value != "":
                roles[self.role], ranks.best[self.role_number] = value, self.rank
        return 0


cdef inline bint is_bare(dict roles):
    return "message" in roles and len(roles) == 1 + ("level" in roles) + ("service" in roles)


@cython.final
cdef class JsonReader:
    """Reads the JSON objects that have their message in a known field, without building the rest of them."""

    cdef Field root
    cdef object schema

    def __cinit__(self, Field root not None, schema):
        self.root, self.schema = root, schema

    cpdef dict known_roles(self, text):
        """Nothing for any other text."""
        cdef Ranks ranks = NO_RANKS
        cdef dict roles = {}
        try:
            try:
                record = self.schema.decode_usual(text)
            except msgspec.ValidationError:
                self.root.collect(self.schema.decode_any(text), roles, &ranks)
            else:
                for name, field in self.schema.usual_fields:
                    if (value := getattr(record, name)) is not None:
                        (<Field?>field).collect(value, roles, &ranks)
        except JSON_ERRORS:
            return {}
        return roles if "message" in roles else {}

    cpdef dict add_plain(self, EventBatch batch, bytes text, str service):
        """Adds an object that holds just a plain line, a level and a service, or another such object.

        Returns None if it has, and otherwise the object's `known_roles`.
        """
        cdef dict outer = self.known_roles(text), roles = outer
        if is_bare(outer) and (<str>outer["message"]).startswith("{"):
            roles = self.known_roles(outer["message"])
            roles = outer | roles if roles else roles
        if not is_bare(roles):
            return outer
        service = str(roles.get("service", service))
        return None if batch.add_plain(roles["message"], roles.get("level", 0), service, False) else outer

    def add_plain_records(self, EventBatch batch not None, list values not None, list topics not None):
        """Adds the records from `batch.origin` on while `add_plain` can. Returns what it last returned."""
        while 0 <= batch.origin < min(len(values), len(topics)):
            value = values[batch.origin]
            if not (isinstance(value, bytes) and (<bytes>value).startswith(b"{")):
                break
            if (roles := self.add_plain(batch, value, topics[batch.origin])) is not None:
                return roles
            batch.origin += 1

"""The loops over structured records and their fields."""

cimport cython
from cpython.ref cimport PyObject
from libc.limits cimport INT_MAX

from logsim.events._batch cimport EventBatch

from array import array

import msgspec

from logsim.events.levels import level_of

cdef extern from "structmember.h":
    """
    #define offset_of_slot(descriptor) (((PyMemberDescrObject*)(descriptor))->d_member->offset)
    """
    ctypedef class types.MemberDescriptorType [object PyMemberDescrObject]:
        pass
    Py_ssize_t offset_of_slot(MemberDescriptorType)

JSON_ERRORS = (msgspec.DecodeError, UnicodeError, RecursionError)

cdef enum:
    MESSAGE, LEVEL, SERVICE, MOST_ROLES = 16

cdef list role_names = ["message", "level", "service"]


@cython.final
@cython.freelist(4)
cdef class Found:
    """The best value so far for each role. Most records have only the first three, and then need no dict."""

    cdef object message, level, service
    cdef dict others
    cdef int[MOST_ROLES] ranks

    def __cinit__(self):
        cdef int role
        for role in range(MOST_ROLES):
            self.ranks[role] = INT_MAX

    cdef int offer(self, int role, int rank, value) except -1:
        if type(value) is float and value.is_integer():  # as a shipper's Lua or JavaScript filter leaves a status
            value = int(value)
        elif value is False and role_names[role] == "success":
            value = "false"
        if rank >= self.ranks[role] or not (<str>value if type(value) is str else type(value) is int and role):
            return 0
        if role == MESSAGE:
            self.message = value
        elif role == LEVEL:
            if not (level := level_of(value)):
                return 0
            self.level = level
        elif role == SERVICE:
            self.service = value
        else:
            self.others = self.others or {}
            self.others[role_names[role]] = value
        self.ranks[role] = rank
        return 0

    cdef dict roles(self):
        first = zip(role_names, (self.message, self.level, self.service))
        return {role: value for role, value in first if value is not None} | (self.others or {})

    cdef dict known_roles(self):
        return {} if self.message is None else self.roles()

    cdef inline bint is_bare(self) noexcept:
        return self.message is not None and self.others is None


@cython.final
cdef class Field:
    """A key that may play a role, and the keys below it. Of two fields with one role, the lower rank wins."""

    cdef int role, rank
    cdef readonly dict children
    cdef public Slots slots  # of the struct that holds the keys below it

    def __cinit__(self):
        self.children, self.role = {}, -1

    def give_role(self, str role not None, int rank):
        if role not in role_names:
            if len(role_names) == MOST_ROLES:
                raise ValueError("too many roles")
            role_names.append(role)
        self.role, self.rank = role_names.index(role), rank

    def roles_below(self, dict values not None):
        """The value for each role that `values` play, and the rank of the message."""
        cdef Found found = Found()
        self.collect(values, found)
        return found.roles(), found.ranks[MESSAGE]

    cdef int collect(self, value, Found found) except -1:
        if self.slots is not None and type(value) is self.slots.kind:
            self.slots.collect(value, found)
        elif type(value) is dict:
            for key, inner in (<dict>value).items():
                if (field := self.children.get(key)) is not None:
                    (<Field?>field).collect(inner, found)
        elif self.role >= 0:
            found.offer(self.role, self.rank, value)
        return 0


@cython.final
cdef class Slots:
    """A msgspec struct, and the field that some of its slots hold. They are read in place, to spare `getattr`."""

    cdef readonly object kind
    cdef list fields
    cdef long long[::1] offsets

    def __cinit__(self, kind, dict fields_by_slot not None):
        self.kind, self.fields = kind, list(fields_by_slot.values())
        self.offsets = array("q", [offset_of_slot(getattr(kind, name)) for name in fields_by_slot])

    cdef int collect(self, record, Found found) except -1:
        cdef Py_ssize_t place
        for place in range(len(self.fields)):
            value = <object>(<PyObject**>(<char*><PyObject*>record + self.offsets[place]))[0]
            if value is not None:
                (<Field?>self.fields[place]).collect(value, found)
        return 0


@cython.final
cdef class JsonReader:
    """Reads the JSON objects that have their message in a known field, without building the rest of them."""

    cdef Field root
    cdef object decode_any, decode_usual, on_refusal
    cdef Slots usual
    cdef public int pause  # how many objects to decode without trying the usual struct

    def __cinit__(self, Field root not None, on_refusal):
        """`on_refusal` gets each text that the usual struct refuses. The struct of `root` then takes it."""
        self.root, self.on_refusal = root, on_refusal
        self.decode_any = msgspec.json.Decoder(root.slots.kind).decode

    def set_usual(self, Slots usual not None):
        self.usual, self.decode_usual = usual, msgspec.json.Decoder(usual.kind).decode

    def known_roles(self, text):
        """Nothing for any other text."""
        return self.read(text).known_roles()

    cpdef dict add_plain(self, EventBatch batch, bytes text, str service):
        """Adds an object that holds just a plain line, a level and a service, or another such object.

        Returns None if it has, and otherwise the object's `known_roles`.
        """
        cdef Found outer = self.read(text), inner = outer
        if outer.is_bare() and (<str>outer.message)[0] == "{":
            inner = self.read(outer.message)
        if inner.is_bare():
            named = outer.service if inner.service is None else inner.service
            level = inner.level or outer.level or 0
            if batch.add_plain(inner.message, level, service if named is None else str(named), False):
                return None
        return outer.known_roles()

    def add_plain_records(self, EventBatch batch not None, list values not None, list topics not None):
        """Adds the records from `batch.origin` on while each is JSON that `add_plain` takes.

        Returns the `known_roles` of the one that it stopped at, if that is JSON.
        """
        while 0 <= batch.origin < min(len(values), len(topics)):
            value = values[batch.origin]
            if not (isinstance(value, bytes) and (<bytes>value).startswith(b"{")):
                break
            if (roles := self.add_plain(batch, value, topics[batch.origin])) is not None:
                return roles
            batch.origin += 1

    cdef Found read(self, text):
        cdef Found found = Found.__new__(Found)
        try:
            if self.pause:
                self.pause -= 1
            else:
                try:
                    self.usual.collect(self.decode_usual(text), found)
                    return found
                except (msgspec.ValidationError, UnicodeError):
                    self.on_refusal(text)
            self.root.collect(self.decode_any(text), found)
        except JSON_ERRORS:
            pass
        return found

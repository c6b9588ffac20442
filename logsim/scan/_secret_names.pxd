from logsim.scan._bytes cimport Text

cdef enum:  # as in rules.secrets.Kind
    NO_KIND, FILLER, SECRET, SECRET_IF_LAST, TEXT, QUERY, NAME, PERSONAL, PHONE
    TEXT_IF_PROSE, ADDRESS_IF_POSTAL, NAME_IF_FULL, PLACE

cdef int kind_of_key(Text start, Text stop) noexcept
cdef bint ends_in_secret_name(Text start, Text stop) noexcept

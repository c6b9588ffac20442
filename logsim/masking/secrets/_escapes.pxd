from logsim.scan._bytes cimport Text

cdef Text next_escape(Text text, Text p, Text end, Text* stop) noexcept
cdef Py_UCS4 unescaped(Text start, Text stop) noexcept

# Counts how often this module takes the GIL, or would have to. Threads that often do so only hold each other up.

cdef extern from *:
    """
    static Py_ssize_t gil_take_count;
    static inline PyGILState_STATE take_gil_and_count(void) {
        PyGILState_STATE state = PyGILState_Ensure();
        gil_take_count++;
        return state;
    }
    #define PyGILState_Ensure take_gil_and_count
    """
    Py_ssize_t gil_take_count

cdef extern from *:
    """
    #define NOT_A_PLACE ((const unsigned char*)1)
    """
    const Text NOT_A_PLACE  # signals an exception where NULL is an answer, which then needs no look at Python's state


def gil_takes():
    return gil_take_count

"""Memory for the caches' large tables."""

cdef extern from *:
    """
    #include <stdlib.h>
    #include <string.h>
    #include <sys/mman.h>

    /* Every line reads these tables at a random place. On small pages each read would also miss the TLB. */
    static inline void* new_table(size_t size) {
        void* table;
        if (posix_memalign(&table, 2 << 20, size))
            return PyErr_NoMemory();
    #ifdef MADV_HUGEPAGE
        madvise(table, size, MADV_HUGEPAGE);
    #endif
        return memset(table, 0, size);
    }
    """
    void* new_table(size_t size) except NULL
    void free_table "free"(void*) noexcept

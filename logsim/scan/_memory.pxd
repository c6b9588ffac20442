"""Memory for the caches' large tables."""

cdef extern from *:
    """
    #include <stdint.h>
    #include <sys/mman.h>

    #define HUGE_PAGE ((size_t)2 << 20)

    typedef struct { void* start; size_t size; } Mapping;  /* stands just before its table */

    /* Not from malloc, which keeps what it has freed for each thread: megabytes for each that has served a request. */
    static inline void* new_table(size_t size) {
        size_t whole = size + HUGE_PAGE;
        void* start = mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        if (start == MAP_FAILED)
            return PyErr_NoMemory();
        Mapping* table = (Mapping*)(((uintptr_t)start + HUGE_PAGE) & ~(HUGE_PAGE - 1));
        table[-1] = (Mapping){start, whole};
    #ifdef MADV_HUGEPAGE
        /* Every line reads these tables at a random place. On small pages each read would also miss the TLB. */
        madvise(table, size, MADV_HUGEPAGE);
    #endif
        return table;
    }

    static inline void free_table(void* table) {
        if (table)
            munmap(((Mapping*)table)[-1].start, ((Mapping*)table)[-1].size);
    }
    """
    void* new_table(size_t size) except NULL
    void free_table(void*) noexcept

# Memory for the caches' large tables.
#
# It is not from malloc, which keeps what it has freed for each thread: megabytes for each that has served a request.

cdef enum:
    TABLE_HEADER = 64  # holds the mapping's size, and keeps the table at the start of a cache line


cdef inline void* new_table(size_t size) except NULL:
    """It is all zeros."""
    cdef void* mapping = mmap(NULL, TABLE_HEADER + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0)
    if mapping == MAP_FAILED:
        raise MemoryError
    (<size_t*>mapping)[0] = TABLE_HEADER + size
    return <char*>mapping + TABLE_HEADER


cdef inline void free_table(void* table) noexcept:
    if table:
        munmap(<char*>table - TABLE_HEADER, (<size_t*>(<char*>table - TABLE_HEADER))[0])

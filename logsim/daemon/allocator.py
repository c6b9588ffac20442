"""Makes the C library give the memory of a finished query back to the system."""

import ctypes
import platform

_MXFAST, _TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = 1, -1, -3, -8  # mallopt's


def tune_allocator() -> None:
    """Left alone, glibc raises both thresholds to the largest block freed, and each thread that has served a query
    keeps an arena of its own, of up to 64 MB. Call it before any thread starts."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 1 << 20)
        mallopt(_TRIM_THRESHOLD, 4 << 20)
        mallopt(_ARENA_MAX, 3)
        mallopt(_MXFAST, 0)  # with an output topic, merging the headers' small blocks later costs 6% more


def return_free_pages() -> None:
    """Many small blocks leave holes in each thread's heap, which no threshold gives back."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)

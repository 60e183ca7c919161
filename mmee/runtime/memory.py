"""Returns freed memory to the operating system."""

import ctypes
import platform


def release_free_memory() -> None:
    """Trim glibc's heap, which retains freed blocks of up to 32 MB: the size of most tensors."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)

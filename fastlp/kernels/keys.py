"""A pair of node positions as one integer, which sorts by source and then by target."""

from typing import Any

from fastlp.kernels.jit import also_in_kernels


@also_in_kernels
def pair_key(source: Any, target: Any) -> Any:
    """Both are 64-bit integers, or arrays of them."""
    return source << 32 | target


@also_in_kernels
def ends_of_key(key: Any) -> tuple[Any, Any]:
    return key >> 32, key & 0xFFFFFFFF

"""All that touches the internals of Numba or LLVM, and the cache of compiled kernels."""

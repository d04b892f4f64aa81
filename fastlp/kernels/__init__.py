"""Numba kernels: arrays in, arrays out.

Kernels are serial, release the GIL, allocate nothing and check no bounds. Callers validate ids and lend
buffers, which a kernel leaves as it found them unless its docstring says otherwise.

The kernels of sums over paths are given one adjacency for each step that they take. ``back`` in a name means the
same step taken from its other end. In an undirected graph these are all one array.
"""

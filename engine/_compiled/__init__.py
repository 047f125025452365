"""Kernels that are written for one set of rules, and compiled by LLVM in a fraction of a second.

Their code is put together from fixed instructions and from numbers. A formula reaches it only as
its checked tree, so no text that anyone typed is part of it.
"""

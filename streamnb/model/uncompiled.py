"""Stands in for `cython` where the source runs uncompiled and Cython is not installed."""

from contextlib import nullcontext

compiled = False
nogil = nullcontext()

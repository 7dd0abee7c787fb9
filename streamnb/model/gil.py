"""Lets `with cython.nogil:` run uncompiled, where Cython itself need not be installed."""

from contextlib import nullcontext

nogil = nullcontext()

"""Bots that look for strong plans. docs/developers/bots.md describes them.

``settings``, ``champion`` and ``rationale`` never import numba; ``search`` and ``backtest`` do.
"""

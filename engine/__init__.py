"""The mathematics of Colonel Blotto: arrays in, frozen dataclasses out.

The public names are those in each module's ``__all__``; docs/developers/engine.md lists them.
"""

"""Keeping templates current: supervised update, self-update, and a simulation of the latter."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

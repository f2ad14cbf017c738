"""Choosing K templates from a user's N samples, on distances alone."""

from .auto import knee
from .fusion import fuse
from .hierarchy import Dendrogram
from .users import METHODS, dendrogram, select, select_all

__all__ = ["METHODS", "Dendrogram", "dendrogram", "fuse", "knee", "select", "select_all"]

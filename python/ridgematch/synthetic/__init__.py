"""Seeded synthetic fingerprints: example data, and the source of large benchmarks."""

from .population import generate

__all__ = ["generate"]

"""Co-update of two biometric traits: the algorithm, its models and a fast simulation.

After L. Didaci, G. L. Marcialis and F. Roli (ICB 2009), whose word FRR stands here for FNMR.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

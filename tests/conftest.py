import pytest

import ridgematch as rm


@pytest.fixture(scope="session")
def prints():
    """Forty synthetic prints: four each of ten fingers."""
    return rm.synthetic.generate(fingers=10, impressions=4, seed=1)


@pytest.fixture(scope="session")
def many_prints():
    """Small synthetic prints, enough for several tiles."""
    return rm.synthetic.generate(fingers=275, impressions=4, seed=2, minutiae=15)

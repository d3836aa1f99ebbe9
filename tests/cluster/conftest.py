import pytest

from cubelearn import cluster


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback."""
    with cluster.connect(workers=2, threads=1) as client:
        yield client

import pytest

from tests.unit.fleet.door import Cluster


@pytest.fixture
async def cluster():
    made = Cluster()
    async with made.exits:
        yield made

import pytest

from support.any_program import scenes_built_with
from support.needs import need_perf_events


@pytest.fixture(autouse=True)
def perf_events():
    need_perf_events()


@pytest.fixture
def plain(tmp_path_factory):
    return scenes_built_with(tmp_path_factory)


@pytest.fixture
def static(tmp_path_factory):
    return scenes_built_with(tmp_path_factory, "-static", "-DSTATIC")

import pytest

from support.builds import made_once
from support.shop import build_shop


@pytest.fixture(params=["g++", "clang++"])
def shop(request, work, tmp_path_factory):
    built = made_once(tmp_path_factory, f"shop-{request.param}",
                      lambda other: build_shop(other, request.param))
    (work.path / "shop").symlink_to(built / "shop")
    return work

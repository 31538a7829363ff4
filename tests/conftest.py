"""Installed releases of LLVM. Each fixture gives the value for `--llvm`."""

import os

import pytest

from backend.errors import InputError
from backend.llvm.builds import open_build


def installed(release):
    try:
        return str(open_build(str(release)).folder)
    except InputError as error:
        if os.environ.get("CI"):
            pytest.fail(str(error))
        pytest.skip(f"LLVM {release} is not installed")


@pytest.fixture(scope="session")
def llvm22():
    return installed(22)


@pytest.fixture(scope="session")
def llvm14():
    return installed(14)


@pytest.fixture(scope="session", params=[14, 22])
def llvm(request):
    """The old release, then the new one."""
    return installed(request.param)

import os
import shutil
import sys

import pytest

from support.c_programs import EXAMPLES, FOREIGN, make

collect_ignore = [] if "PAINFEAT_TEST_ONNXRUNTIME" in os.environ else ["test_predict.py"]


@pytest.fixture(scope="session")
def features(tmp_path_factory):
    """The command that runs the example."""
    if FOREIGN:
        return FOREIGN
    if sys.platform != "linux":
        pytest.skip("the example is linked statically, which its Makefile does only on Linux")
    import fcntl

    # Another worker may be building it too.
    with (EXAMPLES / "Makefile").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        make("features")
        return [shutil.copy(EXAMPLES / "features", tmp_path_factory.mktemp("c"))]

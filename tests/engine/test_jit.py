import os
import subprocess
import sys

import pytest

from engine._jit import kernel


def test_a_kernel_runs_when_there_is_nowhere_to_cache_it():
    def double(x):
        return 2 * x

    # numba finds no cache folder for a function whose file is missing.
    double.__code__ = double.__code__.replace(co_filename="missing/kernels.py")
    assert kernel(double)(21) == 42


@pytest.mark.slow
def test_a_kernel_runs_although_its_cache_cannot_be_written(tmp_path):
    script = tmp_path / "doubling.py"
    script.write_text(
        "import resource\n"
        "from engine._jit import kernel\n"
        "def double(x): return 2 * x\n"
        "double = kernel(double)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"
        "print(double(21))\n"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, script], env=env, text=True) == "42\n"

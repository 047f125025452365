from engine._jit import kernel


def test_a_kernel_runs_when_there_is_nowhere_to_cache_it():
    def double(x):
        return 2 * x

    # numba finds no cache folder for a function whose file is missing.
    double.__code__ = double.__code__.replace(co_filename="missing/kernels.py")
    assert kernel(double)(21) == 42

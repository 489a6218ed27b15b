"""The count of threads, Ctrl-C and forks."""

import numpy as np
import pytest

from support.contract import N, each_extractor, each_with_small_output, in_process
from support.processes import run_python

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


class TestThreads:
    @pytest.mark.parametrize(
        ("n_jobs", "cap", "expected"),
        [(None, "1", "1"), (-1, "1,4", "1"), (3, "1", "3"), (-999, "", "1")],
    )
    def test_count(self, n_jobs, cap, expected):
        assert self.count(n_jobs, cap) == expected

    @pytest.mark.parametrize("cap", ["", "0", "many", "9999"])
    def test_default_is_all_cores(self, cap):
        cores = run_python("import joblib; print(joblib.cpu_count())")
        # A fractional container quota may be rounded either way.
        assert self.count(None, cap) in (cores, str(max(int(cores) - 1, 2)))

    def count(self, n_jobs, cap):
        code = f"""
            import numpy as np
            from painfeat._windows import as_windows
            windows = as_windows(np.broadcast_to(5.0, (10**4, 10**4)))
            print(windows.batch(10, "raise", {n_jobs}).threads)
        """
        return run_python(code, OMP_NUM_THREADS=cap)

    @each_extractor
    @pytest.mark.parametrize("n_jobs", [0, 1.5, "2", True])
    def test_a_meaningless_count_is_refused(self, extractor, n_jobs):
        with pytest.raises((ValueError, TypeError), match="n_jobs must be"):
            extractor(extractor.windows(N), n_jobs=n_jobs)

    @each_with_small_output
    @pytest.mark.parametrize(
        ("shape", "n_jobs"), [((10**5, 10**6), 1), ((10**5, 10**6), 3), ((4, 3 * 10**8), 2)]
    )
    def test_ctrl_c_from_a_python_thread_ends_a_long_call(self, extractor, shape, n_jobs):
        # The timer can only fire if the GIL is released.
        code = f"""
            import signal, threading, time
            signal.signal(signal.SIGINT, signal.default_int_handler)
            n = {min(shape[1], extractor.max_samples or np.inf)}
            count = {shape[0] * shape[1]} // n
            window = np.tile((20 * f.windows(2**16)).astype('u1'), 1 + n // 2**16)[:n]
            x = np.broadcast_to(window, (count, n))
            start = time.monotonic()
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            try:
                f(x, n_jobs={n_jobs})
            except KeyboardInterrupt:
                print(time.monotonic() - start - 0.2)
        """
        assert float(in_process(extractor, code)) < 1

    @each_extractor
    def test_a_forked_child_can_call(self, extractor):
        code = """
            import multiprocessing
            x = np.tile(f.windows(2000), (200, 1))
            def last_row():
                return f.by_window(x, 200, n_jobs=2)[-1].tobytes()
            in_parent = last_row()
            with multiprocessing.get_context("fork").Pool(1) as pool:
                print(pool.apply(last_row) == in_parent)
        """
        assert in_process(extractor, code) == "True"

"""The count of threads, Ctrl-C and forks."""

import joblib
import pytest

from support import probes
from support.contract import (
    WITH_SMALL_OUTPUT,
    N,
    gate_cases,
)
from support.extractors import EXTRACTORS, ONE_OF_EACH_KIND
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
        cores = str(joblib.cpu_count())
        # A fractional container quota may be rounded either way.
        assert self.count(None, cap) in (cores, str(max(int(cores) - 1, 2)))

    def count(self, n_jobs, cap):
        code = f"""
            from painfeat import _core
            from painfeat._util.parameters import jobs
            print(_core.thread_count(jobs({n_jobs})))
        """
        return run_python(code, OMP_NUM_THREADS=cap)

    @gate_cases("n_jobs", [0, True, 1.5, "2"], for_all=2)
    def test_a_meaningless_count_is_refused(self, extractor, n_jobs):
        with pytest.raises((ValueError, TypeError), match="n_jobs must be"):
            extractor(extractor.windows(N), n_jobs=n_jobs)

    @pytest.mark.alone
    @pytest.mark.parametrize(
        ("extractors", "count", "n", "n_jobs"),
        [
            ([e for e in WITH_SMALL_OUTPUT if e in ONE_OF_EACH_KIND], 10**5, 10**6, 1),
            (WITH_SMALL_OUTPUT, 10**5, 10**6, 3),
            (WITH_SMALL_OUTPUT, 4, 3 * 10**8, 2),
        ],
        ids=["one-thread", "many-windows", "long-windows"],
    )
    def test_ctrl_c_from_a_python_thread_ends_a_long_call(self, extractors, count, n, n_jobs):
        seconds = probes.measure(probes.seconds_to_obey_ctrl_c, extractors, count, n, n_jobs)
        assert {name: delay for name, delay in seconds.items() if delay >= 1} == {}

    @pytest.mark.skipif(not probes.CAN_FORK, reason="Windows cannot fork")
    def test_a_forked_child_can_call(self):
        agrees = probes.measure(probes.a_child_agrees_after_threads_ran, EXTRACTORS)
        assert agrees == dict.fromkeys(agrees, True)

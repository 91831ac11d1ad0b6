import os
import time
from functools import partial

import pytest

from analysis.helpers import share, start_helpers

pytestmark = pytest.mark.usefixtures("two_cores")


def test_results_keep_their_order_and_what_a_helper_prints_does_no_harm():
    with start_helpers(5, partial(print, "Loading...")) as helpers:
        assert len(helpers) == 1
        helpers[0].started.result()
        assert share(helpers, abs, range(200), prepare=lambda number: -number) == list(range(200))
        here, there = os.getpid(), helpers[0].process.pid
        assert share(helpers, eval, ["__import__('os').getpid()"] * 2) == [there, here]


def test_an_error_in_a_helper_is_raised_here():
    with start_helpers(1, int) as helpers, pytest.raises(ValueError, match="'one'"):
        helpers[0].started.result()
        share(helpers, int, ["one", "2"])


@pytest.mark.parametrize("set_up", [partial(int, "broken"), partial(time.sleep, 600)], ids=["fails", "hangs"])
def test_a_helper_that_does_not_start_loses_no_work_and_ends_with_the_block(set_up):
    with start_helpers(1, set_up) as helpers:
        if set_up.func is int:
            helpers[0].started.exception()
        assert share(helpers, int, "123") == [1, 2, 3]
    assert helpers[0].process.returncode is not None


def test_a_helper_ends_with_its_input_as_when_its_parent_is_killed():
    with start_helpers(1, int) as [helper]:
        helper.started.result()
        helper.process.stdin.close()
        assert helper.process.wait(timeout=30)

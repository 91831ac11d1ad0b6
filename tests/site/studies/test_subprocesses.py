import os

from annotation_site.studies.services.subprocesses import call

LOWEST_PRIORITY = 19


def test_work_in_a_subprocess_gives_way_to_the_web_process():
    own = os.nice(0)
    assert call(os.nice, 0, in_subprocess=True) == min(own + 10, LOWEST_PRIORITY)
    assert call(os.nice, 0, in_subprocess=False) == own

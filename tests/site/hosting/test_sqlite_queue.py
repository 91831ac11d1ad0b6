import threading
from concurrent.futures import ThreadPoolExecutor

from django.urls import reverse

from annotation_site.hosting.sqlite_queue import LONGEST_FORM, with_annotators_lane
from annotation_site.studies.tokens import new_token


def test_annotators_share_one_thread_and_others_keep_their_own():
    others = ThreadPoolExecutor(1)
    threads_for = with_annotators_lane(others)

    def thread_for(route, *arguments, length=3):
        return threads_for(reverse(route, args=arguments), length).submit(threading.current_thread).result()

    other = others.submit(threading.current_thread).result()
    assert thread_for("console:studies") is other
    assert thread_for("annotate:sitting", new_token(), length=LONGEST_FORM + 1) is other
    assert thread_for("annotate:sitting", new_token()) is not other
    assert thread_for("annotate:sitting", new_token()) is thread_for("annotate:welcome", new_token())

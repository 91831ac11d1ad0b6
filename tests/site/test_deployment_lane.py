import threading
from io import BytesIO

from django.urls import reverse

from annotation_site.lane import with_annotators_lane
from annotation_site.studies.tokens import new_token


def test_annotators_share_one_thread_and_others_keep_their_own():
    lane = with_annotators_lane(lambda environ, _: (threading.current_thread(), environ["wsgi.input"].read()))

    def thread_for(route, *arguments):
        request = {"PATH_INFO": reverse(route, args=arguments), "CONTENT_LENGTH": "3"}
        thread, body = lane(request | {"wsgi.input": BytesIO(b"a=1")}, None)
        assert body == b"a=1"
        return thread

    assert thread_for("console:studies") is threading.current_thread()
    assert thread_for("annotate:sitting", new_token()) is not threading.current_thread()
    assert thread_for("annotate:sitting", new_token()) is thread_for("annotate:welcome", new_token())

"""The tests of a lesson run it dozens of times, so the offline API reads most of their requests over and over.

Reading a request and choosing a reply depend on that request alone, which `tests/offline` checks with none of this in
place. The cache, the clock, scripts and the SDK still do all their work for each request.
"""

from functools import cache, partial

import pytest

from lessonlib.i18n import language
from lessonlib.offline.api import endpoint as api
from lessonlib.trace.request_store import name_of


def _once_for_each_body(function):
    results = {}

    def recall(body, **options):
        key = name_of([body, options, language()])
        if key not in results:
            results[key] = function(body, **options)
        return results[key]

    return recall


REMEMBERING = {
    "lessonlib.offline.api.endpoint.parse": cache(api.parse),
    "lessonlib.offline.api.endpoint.validate": _once_for_each_body(api.validate),
    "lessonlib.client.OfflineAPI": partial(api.OfflineAPI, model=_once_for_each_body(api.respond)),
}


@pytest.fixture(autouse=True, scope="module")
def read_each_request_once():
    with pytest.MonkeyPatch.context() as patch:
        for name, stand_in in REMEMBERING.items():
            patch.setattr(name, stand_in)
        yield

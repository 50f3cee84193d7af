import json

import pytest

from tests.support.http_wire import HttpWire
from tests.support.wire import ERAS


@pytest.fixture(params=ERAS)
def era(request):
    return request.param


@pytest.fixture
def url(app):
    """What `mcp-tray url` prints."""
    return lambda *arguments: json.loads(app.run("url", *arguments).stdout)


@pytest.fixture
def entry(app, url):
    app.add("puppet")
    return url("puppet")


@pytest.fixture
def wire(app):
    """A client that has not opened yet."""
    return lambda *arguments: app.cleanup.enter_context(HttpWire(*arguments))

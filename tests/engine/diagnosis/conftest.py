import itertools
import os

import pytest

from tests.support.app import App
from tray.control.client import Control
from tray.control.servers import EditServer

numbers = itertools.count()


class Clinic:
    """One engine for a module's tests, with a new server for each."""

    def __init__(self, app):
        self.app = app

    def fail(self, *command, **fields):
        """The diagnosis, after checking that `doctor` and a client are told the same."""
        self.name = name = f"patient-{next(numbers)}"
        self.app.add(name, *command, **fields)
        printed = self.app.run("doctor", name, status=1).stdout
        diagnosis = self.app.status(name).diagnosis
        assert printed.splitlines()[0] == diagnosis.sentence
        assert all(line in printed for line in diagnosis.evidence)
        self.client = self.app.connect(name)
        assert f"“{name}” is not working. {diagnosis.sentence}" in self.client.refusal()
        return diagnosis

    def mend(self, diagnosis):
        """Press the first button, and check that the client that was refused is served."""
        assert diagnosis.mends[0].kind == "redefine"
        self.app.ask(EditServer(diagnosis.mends[0].definition))
        return self.client.whoami()


@pytest.fixture(scope="module")
def shared_app(tmp_path_factory):
    if os.name == "nt":
        pytest.skip("the failures are staged with POSIX scripts and modes")
    with App(tmp_path_factory.mktemp("clinic") / ".mcp-tray") as app, Control(app.home):
        yield app


@pytest.fixture
def clinic(shared_app):
    with shared_app.cleanup:
        yield Clinic(shared_app)

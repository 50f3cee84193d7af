import pytest

from tests.support.web import Browser


@pytest.fixture
def browser(tmp_path, monkeypatch):
    browser = Browser(tmp_path)
    monkeypatch.setenv("BROWSER", str(browser.program))
    return browser

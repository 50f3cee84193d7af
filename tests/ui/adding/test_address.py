from PySide6.QtWidgets import QLabel, QLineEdit

from tests.support.web import Plain, WebServer, add_url, self_signed
from tests.ui.adding.steps import finish, open_dialog, paste, way
from tray.catalog.definition import Definition
from tray.catalog.placeholders import secrets_apart
from tray.control.servers import AddServer
from tray.control.status import MendKind

KEY = "tide-7f3a9c1e5b"


def gets(desk, web, **headers):
    desk.until(lambda: any(headers.items() <= it.items() for it in web.seen))


def test_an_address_is_typed_and_edited_and_its_saved_values_stay_unseen(desk, app):
    web = app.cleanup.enter_context(WebServer())
    way(desk, open_dialog(desk), "A web address")
    desk.type("Web address", web.url)
    desk.press("Add header")
    desk.type("Header's name", "Authorization")
    desk.type("Header's value", f"Bearer {KEY}")
    desk.press("Continue")
    desk.sees("It runs on this computer")
    desk.type("Name", "web")
    desk.press("Test it")
    desk.sees("It works")
    finish(desk)
    desk.choose("web")
    desk.press("Edit…")
    assert not any(KEY in it.text() for it in desk.visible(QLineEdit))
    desk.press("Add header")
    desk.type("Header's name", "Area")
    desk.type("Header's value", "north")
    desk.press("Save")
    gets(desk, web, authorization=f"Bearer {KEY}", area="north")
    desk.dialog_closes()
    desk.sees("Authorization, Area")
    desk.press("Edit…")
    desk.press("Remove header")
    desk.type("Header's value", "another-4d8e")
    desk.press("Save")
    gets(desk, web, authorization="Bearer another-4d8e")
    desk.until(lambda: desk.status("web").definition.secrets == ("HEADER_AUTHORIZATION",))


def test_a_test_that_meets_a_sign_in_succeeds_and_opens_no_browser(browser, desk, app):
    paste(desk, app.cleanup.enter_context(WebServer("oauth")).url)
    desk.press("Test it")
    desk.sees("Your browser opens for that once it is added")
    assert browser.pages == []


def test_signing_out_and_in_again(browser, desk, app):
    add_url(app, app.cleanup.enter_context(WebServer("oauth")).url)
    browser.consent()
    desk.choose("web")
    desk.sees("Signed in")
    desk.press("Sign out")

    def buttons():
        mends = it.mends if (it := desk.status("web").diagnosis) else ()
        return [mend.label for mend in mends if mend.kind is MendKind.SIGN_IN]

    desk.press(desk.until(buttons)[0])
    browser.consent(2)
    desk.sees("Signed in")


def test_a_certificate_file_and_a_refused_key_are_mended_from_the_diagnosis(desk, app, tmp_path):
    certificate = self_signed(tmp_path / "ours.pem")
    web = app.cleanup.enter_context(Plain(401, certificate=certificate))
    typed = Definition(name="web", url=web.url, headers={"Authorization": f"Bearer {KEY}"})
    app.ask(AddServer(*secrets_apart(typed)))
    desk.choose("web")
    desk.sees("does not trust the certificate")
    for button in "Edit…", "More options", "Add variable":
        desk.press(button)
    desk.type("Variable's name", "SSL_CERT_FILE")
    desk.type("Variable's value", str(certificate))
    desk.press("Save")
    desk.dialog_closes()
    desk.press("Enter a new key…")
    assert web.requests[0][1]["Authorization"] == f"Bearer {KEY}"
    assert not any("HEADER_" in it.text() for it in desk.visible(QLabel))
    desk.type("a new key", "another-4d8e")
    desk.press("Save")
    desk.until(lambda: web.requests[-1][1]["Authorization"] == "Bearer another-4d8e")
    desk.dialog_closes()
    desk.press("Edit…")
    assert desk.named(QLineEdit, "Variable's name").text() == "SSL_CERT_FILE"

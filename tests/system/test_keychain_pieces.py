"""Long secrets in a keychain with Windows's limit, which Wine does not enforce."""

import hypothesis
import hypothesis.strategies as st

from tray.system.keychain import InPieces


class Vault(dict):
    def get_password(self, service, account):
        return self.get(account)

    def set_password(self, service, account, value):
        assert len(value.encode("utf-16-le")) <= 2560
        self[account] = value

    def delete_password(self, service, account):
        del self[account]


@hypothesis.given(st.text(min_size=1, max_size=3), st.sampled_from([0, 1, 639, 640, 1281, 5000]))
@hypothesis.example("🔑", 1280)
def test_a_secret_of_any_length_comes_back_and_leaves_nothing(text, times):
    keychain = InPieces(vault := Vault())
    keychain.set_password("app", "key", text * times)
    assert keychain.get_password("app", "key") == text * times
    keychain.delete_password("app", "key")
    assert (vault, keychain.get_password("app", "key")) == ({}, None)


def test_a_secret_that_has_lost_a_piece_is_missing_rather_than_shorter():
    keychain = InPieces(vault := Vault())
    keychain.set_password("app", "key", "x" * 2000)
    del vault["key part 2"]
    assert keychain.get_password("app", "key") is None

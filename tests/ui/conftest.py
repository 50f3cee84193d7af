from tests.ui.desk import desk, launch  # noqa: F401

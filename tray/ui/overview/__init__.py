"""The Overview tab: how a server is doing, where it has been added, and what it runs."""

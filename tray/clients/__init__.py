"""The table of AI clients, and lossless editing of their config files."""

"""What the window shows of AI clients: their servers, their files' troubles, import and restore."""

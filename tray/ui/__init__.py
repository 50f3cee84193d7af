"""The window and the tray icon: views of the engine's state."""

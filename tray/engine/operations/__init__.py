"""What the engine does for each request of the control interface."""

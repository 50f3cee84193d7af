"""The control interface: what a front end can ask of the engine, and what it hears back."""

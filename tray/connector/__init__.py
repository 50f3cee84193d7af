"""What a client runs. A user has dozens of these, so it imports as little as it can."""

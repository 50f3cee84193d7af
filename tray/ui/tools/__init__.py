"""What each tool may do: the Tools tab, the question before a call, and the pause."""

"""The "Add server" dialog: three ways in, one review, and ticks for the clients."""

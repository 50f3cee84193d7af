"""The inspector: try a server's tools by hand, as one more client of it."""

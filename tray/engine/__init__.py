"""The one process for each user that owns the servers, their timelines and the stored state."""

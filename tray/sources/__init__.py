"""The ways to add a server. Each reads what the user gives, runs nothing, and makes drafts."""

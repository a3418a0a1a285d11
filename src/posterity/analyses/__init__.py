"""Statistics to posteriors and descriptions. Nothing here knows about frames or files."""

"""What an experiment will decide, worked out before it runs."""

"""One module per verb. Each has `cases()`, and the runner finds it by itself."""

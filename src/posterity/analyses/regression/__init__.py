"""Linear regression: from the summary of the rows to a posterior, under each prior."""

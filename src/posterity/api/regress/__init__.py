"""`regress`: a response explained by terms."""

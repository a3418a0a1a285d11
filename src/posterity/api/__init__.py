"""The public verbs and their results: tables joined to analyses."""

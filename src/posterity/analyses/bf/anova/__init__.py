"""Bayes factors of factorial designs, under the priors of Rouder et al. (2012)."""

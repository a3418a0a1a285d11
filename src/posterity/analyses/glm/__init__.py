"""Logistic and Poisson regression, by the posterior mode and Laplace's approximation."""

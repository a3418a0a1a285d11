"""Learning the shape of a population as a mixture of conjugate priors."""

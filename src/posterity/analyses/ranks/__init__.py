"""Where each group stands among the others, and which pass a threshold."""

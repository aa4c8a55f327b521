"""Classification: networks, data and metrics for the same training loop."""

"""One decoder for each event file format."""

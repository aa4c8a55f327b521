"""Events from pictures, and scenes to point the simulated camera at."""

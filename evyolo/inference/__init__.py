"""From frames to boxes, with no torch once a model is compiled."""

"""`evyolo labels`: between box files and labelling tools, with the video or pictures that a tool needs."""

from evyolo.labelling.exchange import convert_labels

__all__ = ["convert_labels"]

"""Scores of detectors and classifiers."""

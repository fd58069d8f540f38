"""Turns other people's captioners into model files."""

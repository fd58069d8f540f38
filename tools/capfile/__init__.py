"""Writes networks into model files, reads them back, and converts published ones."""

"""Measures models: speed, quality, and agreement with PyTorch."""

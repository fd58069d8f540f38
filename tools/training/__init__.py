"""Losses, the optimiser's loop, and a recipe for each kind of model."""

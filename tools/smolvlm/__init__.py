"""Commands for the SmolVLM models."""

"""The commands that train a translator."""

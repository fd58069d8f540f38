"""The commands that turn other people's captioners into model files."""

"""Training, export and measurement for `caption`. Nothing here is needed to caption a photo."""

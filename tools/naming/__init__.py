"""The command that trains `siglip-transformer`."""

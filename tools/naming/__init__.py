"""Trains a captioner that copies names from a memory: `siglip-transformer`."""

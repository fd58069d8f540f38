"""The recipe of `siglip-transformer`, a captioner that copies names from a memory."""

"""English to German, with the captioner's recurrent decoder."""

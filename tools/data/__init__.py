"""Photos, captions, words and parallel text. Nothing here needs PyTorch."""

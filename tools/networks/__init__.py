"""The models in PyTorch: what training fits, and what the engine is tested against."""

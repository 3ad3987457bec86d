"""Records PyTorch models, and rebuilds them for the verifier."""

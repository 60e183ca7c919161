"""What combines the branches: the whole model, alignment, pairing, fusion and linking."""

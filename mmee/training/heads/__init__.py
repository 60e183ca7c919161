"""Trains the heads of `mmee.text.heads`. For each head, the module of the same name defines `train_head`."""

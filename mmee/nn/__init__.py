"""Layers and tensor utilities that the backbones and both branches share."""

"""Normalised values: times, quantities and locations. Nothing in this package imports torch."""

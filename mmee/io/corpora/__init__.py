"""Readers of public corpora into gold documents, and writers of their formats."""

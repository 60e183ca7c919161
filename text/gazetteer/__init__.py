"""The recipe of the packaged gazetteer."""

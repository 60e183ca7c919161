"""The HTTP service behind `mmee serve`. It needs the `serve` extra."""

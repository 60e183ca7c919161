"""The image branch: situation graphs over backbone features, and box decoding."""

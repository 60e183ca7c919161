"""The training stages, and the trainer that runs them from a config."""

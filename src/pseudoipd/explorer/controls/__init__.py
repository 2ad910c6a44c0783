"""The controls that change settings."""

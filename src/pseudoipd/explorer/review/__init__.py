"""The pages of the whole review."""

"""The places in which the explorer runs."""

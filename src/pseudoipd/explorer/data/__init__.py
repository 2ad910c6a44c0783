"""Bringing a sheet in, mapping its columns and correcting its cells."""

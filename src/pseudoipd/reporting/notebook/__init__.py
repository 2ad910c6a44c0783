"""Running a template, and collecting what it shows as blocks."""

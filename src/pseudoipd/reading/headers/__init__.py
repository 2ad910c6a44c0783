"""The words that reviewers use, and the pattern that a sheet's headers make."""

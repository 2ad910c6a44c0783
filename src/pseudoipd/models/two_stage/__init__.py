"""One effect per trial, then a pool or a meta-regression."""

"""Models in which a trial gives a vector of contrasts: several effects per trial, and networks."""

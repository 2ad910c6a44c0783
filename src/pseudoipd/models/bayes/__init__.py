"""The Bayesian random-effects pool, by numerical integration over τ."""

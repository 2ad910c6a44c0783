"""Fitted models: per-trial effects, two-stage, one-stage and binary."""

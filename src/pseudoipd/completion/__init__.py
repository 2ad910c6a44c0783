"""Derive, impute and check the summaries that trials did not report."""

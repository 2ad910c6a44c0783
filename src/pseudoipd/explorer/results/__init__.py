"""What the explorer shows of an analysis, and exports."""

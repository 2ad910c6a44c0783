"""Charts, tables and prose, shared by the explorer, the reports and the command line."""

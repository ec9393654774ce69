"""`scalegate plan`."""

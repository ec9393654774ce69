"""`scalegate drain`."""

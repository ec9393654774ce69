"""`scalegate check`: the command and its parts."""

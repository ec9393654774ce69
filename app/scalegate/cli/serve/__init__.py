"""`scalegate serve`: the command and its parts."""

"""`scalegate tune`: the command and its parts."""

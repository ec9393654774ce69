"""`scalegate simulate`: the command and its parts."""

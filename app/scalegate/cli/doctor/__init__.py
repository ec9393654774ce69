"""`scalegate doctor`: the command and its parts."""

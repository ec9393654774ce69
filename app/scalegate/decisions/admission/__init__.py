"""May this object be stored? Schema, then CEL, then the rules of its kind."""

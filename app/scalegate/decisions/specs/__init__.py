"""One typed model for each kind. Admission, the decisions and the explanations all read it."""

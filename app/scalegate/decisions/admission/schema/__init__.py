"""The schema stage: what the API server does with a CRD's structural schema."""

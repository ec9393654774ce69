"""The CEL stage: a schema's x-kubernetes-validations, on the official CEL runtime."""

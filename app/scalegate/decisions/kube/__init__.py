"""The vocabulary of Kubernetes and Go: objects, selectors, quantities, durations, cron and templates."""

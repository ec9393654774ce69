"""The fleet policies that leave the process: Webhook and Wasm."""

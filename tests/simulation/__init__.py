"""A seeded, deterministic cluster in which the real ledger, decision and claim code meet every fault."""

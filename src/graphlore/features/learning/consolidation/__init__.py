"""`consolidate`, which finds proposals. They become memories only after a review."""

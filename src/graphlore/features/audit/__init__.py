"""Show what agents did and knew, from the log and the activity chain, verifying each event."""

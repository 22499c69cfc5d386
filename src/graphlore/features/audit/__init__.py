"""What agents did and knew, read from the chains themselves and checked on the way."""

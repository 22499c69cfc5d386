"""What agents did and knew, read from the chains and checked on the way."""

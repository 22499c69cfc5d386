"""Memory that travels: signed and sealed bundles, and the unsigned export."""

"""What Graphlore can be asked to do. Each verb is defined once, and every door calls that."""

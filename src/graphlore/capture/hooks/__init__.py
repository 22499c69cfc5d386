"""What hooks capture, and what they tell an agent. `graphlore.hook` is their quick half."""

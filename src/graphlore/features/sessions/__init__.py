"""What hooks capture, and what they tell an agent. `graphlore.hooks` is their quick half."""

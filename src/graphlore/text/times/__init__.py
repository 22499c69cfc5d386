"""Read times: dates, durations, "2 hours ago", "last week", and time zones."""

"""`forget`: find every place that holds something, and erase it there."""

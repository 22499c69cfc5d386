"""`forget`: find all that holds something, write that down, and then erase it."""

"""The read path: a question, through the lanes, to a ranked and packed answer."""

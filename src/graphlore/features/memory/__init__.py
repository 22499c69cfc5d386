"""The everyday verbs: remember, recall, brief, show, link, retract, pin and prefer."""

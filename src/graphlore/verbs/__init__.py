"""What a verb is (`verb`), and the core's verbs, a file each. Every door calls these."""

"""What is captured from a session: prompts, answers, tool calls and fixes."""

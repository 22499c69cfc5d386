"""Memories filed under a namespace and a name, as LangGraph stores them."""

"""Conversations with a model: the turn loop, and what a user can do to a stored chat."""

"""Routed experts: where each one lives, how that adapts, and what happens when one is absent."""

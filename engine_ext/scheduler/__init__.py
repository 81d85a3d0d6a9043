"""Decides what each step runs, and what comes of it. It touches no device."""

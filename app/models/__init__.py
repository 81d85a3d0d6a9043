"""A model's life: which one is chosen, with what options it loads, and when it is freed."""

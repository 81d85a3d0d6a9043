"""Images: opening them, pairing a model with its projector, and putting them into a prompt."""

"""Images: opening them, pairing a model with its projector, and putting them into a prompt."""

# The most tokens that one image may take, at each level of detail.
DETAILS = {"low": 300, "standard": 1024, "full": 16384}

"""Which sequence holds which KV blocks and which slot, and what is kept of finished ones.

It counts ids and holds bytes. Only the executor knows what those mean.
"""

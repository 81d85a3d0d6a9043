"""Runs a batch on the devices. It holds the bytes of the blocks and slots that `kv` hands out."""

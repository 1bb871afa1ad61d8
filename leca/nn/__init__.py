"""The network: encoder, pointer, model and loss."""

"""Conversations, and rendering them as a model receives them."""

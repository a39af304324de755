"""Running a vocabulary's chat template, which is untrusted, on messages in the shape it needs."""

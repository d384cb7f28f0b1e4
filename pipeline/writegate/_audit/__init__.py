"""What a chain would say of an existing memory."""

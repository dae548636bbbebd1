"""Identity maps: one durable key for the raw keys that a same-as link joins."""

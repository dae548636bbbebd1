"""What the tests share: servers, and projects to load."""

"""What the actions on a group share."""

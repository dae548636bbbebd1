"""What a project defines beside its models."""

"""What people code themselves: reviews, checks and earlier codes."""

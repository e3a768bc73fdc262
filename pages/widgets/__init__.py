"""Controls and charts that screens share."""

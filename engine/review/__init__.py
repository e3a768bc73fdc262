"""From what people have coded to labels, and which rows to put before them."""

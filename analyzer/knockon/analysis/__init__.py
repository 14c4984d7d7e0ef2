"""What rules touch and set off, worked out without running them."""

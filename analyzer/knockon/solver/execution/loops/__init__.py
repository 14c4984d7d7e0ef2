"""What can be said of a loop without following it pass by pass."""

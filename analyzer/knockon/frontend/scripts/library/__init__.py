"""The methods of JavaScript's texts and arrays."""

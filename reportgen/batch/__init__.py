"""Many models: finding them, running them, and ranking them."""

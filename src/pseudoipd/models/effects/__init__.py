"""Each trial's own effect, and the routes by which it is got."""

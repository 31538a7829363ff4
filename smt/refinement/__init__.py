"""When one IR function refines another, as obligations."""

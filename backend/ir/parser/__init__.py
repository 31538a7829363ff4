"""From text to the model: `outline` cuts a module up, and each reader builds on the one before."""

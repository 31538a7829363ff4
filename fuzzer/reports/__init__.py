"""What a run tells people, as text, and scripts, as JSON."""

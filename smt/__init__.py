"""What programs mean, and the proof that one refines another."""

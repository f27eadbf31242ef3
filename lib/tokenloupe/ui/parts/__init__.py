"""Small pieces that every page may use."""

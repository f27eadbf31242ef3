"""The workspace folder, and the work that goes on in it."""
